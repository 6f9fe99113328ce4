-- The chat's two windows: the transcript, and the input below it.
local api = vim.api
local Transcript = require('patchpal.transcript')
local input = require('patchpal.input')
local look = require('patchpal.look')
local ui = require('patchpal.ui')
local M = {}

---@param project patchpal.Project
---@return integer? win the transcript's, in this tab page
function M.window(project)
  return ui.showing(project.transcript and project.transcript.buf)
end

local function dialog()
  return require('patchpal.dialog')
end

local function common_keys(project)
  return {
    q = function()
      M.close(project)
    end,
    ['<C-c>'] = function()
      project:command('cancel')
    end,
  }
end

local function new_transcript(project)
  local keys = common_keys(project)
  keys.gf = function()
    look.at_place(project)
  end
  keys['<CR>'] = function()
    local call = project.transcript.rows[vim.fn.line('.') - 1]
    if call then
      look.at_call(project, call)
    else
      look.at_place(project)
    end
  end
  keys.r = function()
    for row = vim.fn.line('.') - 1, 0, -1 do
      if project.transcript.prompts[row] then
        return require('patchpal.undo').rewind_to(project, project.transcript.prompts[row])
      end
    end
  end
  keys.i = function()
    M.enter(project)
  end
  keys.a, keys.za = keys.i, keys['<CR>']
  local transcript = Transcript.new(ui.scratch(project, 'patchpal', keys))
  for _, event in ipairs(project.events) do
    transcript:add(event)
  end
  vim.bo[transcript.buf].formatlistpat = [[^\s*\(\d\+[.)]\|[-*❯●✓✗]\)\s\+]]
  vim.treesitter.language.register('markdown', 'patchpal')
  pcall(vim.treesitter.start, transcript.buf)
  return transcript
end

---@param project patchpal.Project
function M.entitle(project)
  local selection, hint = project.selection, 'Enter sends · Ctrl-J new line · @file /skill'
  if project.dialog then
    hint = dialog().takes_text(project) and 'Type an answer, or Enter to choose one' or 'Enter, with no text, goes to the choices'
  elseif selection and api.nvim_buf_is_valid(selection.buf) then
    hint = ('With %s:%d-%d'):format(vim.fs.basename(api.nvim_buf_get_name(selection.buf)), selection.first, selection.last)
  elseif project.status and project.status.busy then
    hint = 'Enter steers the turn · Esc Ctrl-C cancels'
  end
  for _, win in ipairs(vim.fn.win_findbuf(project.input or -1)) do
    vim.wo[win][0].winbar = '%#PatchPalMuted#' .. hint:gsub('%%', '%%%%') .. '%<'
  end
  for _, win in ipairs(vim.fn.win_findbuf(project.transcript and project.transcript.buf or -1)) do
    vim.wo[win][0].winbar = '%#PatchPalUser#PatchPal%#PatchPalMuted#  ' .. require('patchpal.status').line(project) .. '%<'
  end
end

---Scrolls to the end, where the window follows the stream.
---@param project patchpal.Project
function M.follow(project)
  local win = M.window(project)
  if win then
    project.transcript:follow(win)
  end
end

---Shows the chat, and leaves the user where they are.
---@param project patchpal.Project
function M.open(project)
  project.reveal = false
  if not project.transcript or not api.nvim_buf_is_loaded(project.transcript.buf) then
    project.transcript = new_transcript(project)
  end
  if not project.input or not api.nvim_buf_is_loaded(project.input) then
    project.input = input.new(project, common_keys(project))
  end
  if not M.window(project) then
    local width = require('patchpal.config').get().width
    width = math.floor(width < 1 and math.max(width * vim.o.columns, math.min(44, vim.o.columns / 2)) or width)
    local win = ui.window(project.transcript.buf, { split = 'right', win = -1, width = width })
    local below = win and ui.window(project.input, { split = 'below', win = win, height = input.HEIGHT + 1 })
    if below then
      vim.wo[below][0].winfixheight = true
      vim.wo[win][0].breakindent, vim.wo[win][0].breakindentopt = true, 'list:-1'
      vim.wo[win][0].statusline, vim.wo[below][0].statusline = ' ', ' '
      local close = vim.schedule_wrap(function()
        pcall(api.nvim_win_close, win, true)
        pcall(api.nvim_win_close, below, true)
        dialog().show(project)
      end)
      api.nvim_create_autocmd('WinClosed', { pattern = { tostring(win), tostring(below) }, once = true, callback = close })
    end
    M.follow(project)
    dialog().show(project)
  end
  M.entitle(project)
end

---Opens the chat and starts typing in it.
---@param project patchpal.Project
function M.enter(project)
  M.open(project)
  if ui.showing(project.input) then
    api.nvim_set_current_win(ui.showing(project.input))
    vim.cmd.startinsert({ bang = true })
  end
end

---@param project patchpal.Project
function M.close(project)
  if ui.is_ours(0) then
    api.nvim_set_current_win(ui.code_window() or ui.new_code_window())
  end
  project.selection = nil
  for _, win in pairs({ M.window(project), ui.showing(project.input) }) do
    api.nvim_win_close(win, true)
  end
end

-- The chat alone does not keep Neovim open.
api.nvim_create_autocmd('QuitPre', {
  group = ui.group,
  callback = function()
    local ours, others = {}, {}
    for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
      if ui.is_ours(win) then
        table.insert(ours, win)
      elseif api.nvim_win_get_config(win).relative == '' then
        table.insert(others, win)
      end
    end
    for _, win in ipairs(vim.deep_equal(others, { api.nvim_get_current_win() }) and ours or {}) do
      api.nvim_win_close(win, true)
    end
  end,
})

return M
