-- The chat's two windows: the transcript, and the input below it.
local api = vim.api
local Transcript = require('patchpal.transcript')
local footer = require('patchpal.footer')
local input = require('patchpal.input')
local ui = require('patchpal.ui')
local M = {}

---@param project patchpal.Project
---@return integer? win the transcript's, in this tab page
function M.window(project)
  return ui.showing(project.transcript and project.transcript.buf)
end

local function question()
  return require('patchpal.question')
end

local function common_keys(project)
  return {
    q = function()
      M.close(project)
    end,
    ['<C-c>'] = function()
      require('patchpal.conversation').cancel(project)
    end,
  }
end

local function new_transcript(project)
  local keys = vim.tbl_extend('error', common_keys(project), require('patchpal.transcript_keys').of(project))
  local transcript = Transcript.new(ui.scratch(project, 'patchpal', keys), project.root)
  for _, event in ipairs(project.events) do
    transcript:add(event)
  end
  vim.bo[transcript.buf].formatlistpat, vim.bo[transcript.buf].tabstop = [[^\s*\(\d\+[.)]\|[-*❯●✓✗⊘]\( \[.\]\)\=\)\s\+]], 4
  api.nvim_create_autocmd({ 'BufEnter', 'BufLeave' }, {
    buffer = transcript.buf,
    callback = vim.schedule_wrap(function()
      M.entitle(project)
    end),
  })
  return transcript
end

---@param project patchpal.Project
---@return string # what the keys do now
local function hint(project)
  local selection = project.selection
  if M.window(project) == api.nvim_get_current_win() then
    return 'Enter opens · gy copies · gp inserts · r rewinds'
  elseif project.dialog then
    return require('patchpal.dialog').takes_text(project) and 'Type an answer, or Enter to choose one' or 'Enter, with no text, goes to the choices'
  elseif selection and api.nvim_buf_is_valid(selection.buf) then
    return ('With %s:%d-%d'):format(vim.fs.basename(api.nvim_buf_get_name(selection.buf)), selection.first, selection.last)
  elseif project.status and project.status.busy then
    return 'Enter steers · Alt-Enter queues · Esc Ctrl-C cancels'
  end
  return 'Enter sends · Ctrl-J new line · @file /help'
end

---@param project patchpal.Project
function M.entitle(project)
  for _, win in ipairs(vim.fn.win_findbuf(project.input or -1)) do
    vim.wo[win][0].winbar = '%#PatchPalMuted#' .. hint(project):gsub('%%', '%%%%') .. '%<'
  end
  for _, win in ipairs(vim.fn.win_findbuf(project.transcript and project.transcript.buf or -1)) do
    vim.wo[win][0].winbar = '%#PatchPalUser#PatchPal%#PatchPalMuted#  ' .. require('patchpal.status').line(project) .. '%<'
  end
end

---Draws the footer anew, and scrolls the windows that follow the stream.
---@param project patchpal.Project
function M.refresh(project)
  local transcript = project.transcript
  if not transcript or not api.nvim_buf_is_loaded(transcript.buf) then
    return
  end
  if footer.draw(project) and not project.ticking then
    project.ticking = true
    vim.defer_fn(function()
      project.ticking = false
      ui.unlocked(function()
        M.refresh(project)
      end)
    end, 1000)
  end
  for _, win in ipairs(vim.fn.win_findbuf(transcript.buf)) do
    if api.nvim_win_get_cursor(win)[1] > transcript:size() then
      transcript:follow(win)
    end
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

local function width()
  local wanted = require('patchpal.config').get().width
  return math.floor(wanted < 1 and math.max(wanted * vim.o.columns, math.min(44, vim.o.columns / 2)) or wanted)
end

-- Neovim would give all that the screen gains or loses to the user's windows.
api.nvim_create_autocmd('VimResized', {
  group = ui.group,
  callback = function()
    for _, project in pairs(require('patchpal.project').all) do
      if M.window(project) then
        api.nvim_win_set_width(M.window(project), width())
        M.refresh(project)
      end
    end
  end,
})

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
    local win = ui.window(project.transcript.buf, { split = 'right', win = -1, width = width() })
    local below = win and ui.window(project.input, { split = 'below', win = win, height = input.HEIGHT + 1 })
    if below then
      vim.wo[below][0].winfixheight = true
      vim.wo[win][0].breakindent, vim.wo[win][0].breakindentopt = true, 'list:-1'
      vim.wo[win][0].winhighlight = '@markup.raw.block.markdown:PatchPalCode' -- its one colour would cover a syntax file's
      vim.wo[win][0].statusline, vim.wo[below][0].statusline = ' ', ' '
      local close = vim.schedule_wrap(function()
        pcall(api.nvim_win_close, win, true)
        pcall(api.nvim_win_close, below, true)
        question().show(project)
      end)
      api.nvim_create_autocmd('WinClosed', { pattern = { tostring(win), tostring(below) }, once = true, callback = close })
    end
    M.refresh(project)
    M.follow(project)
    question().show(project)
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
