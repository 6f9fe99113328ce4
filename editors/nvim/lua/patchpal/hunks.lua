-- Draws the agent's changes. The server tracks them.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Hunk
---@field id string
---@field range lsp.Range whole lines
---@field old string

local MAX_OLD_LINES = 20

local function old_lines(buf, hunk)
  local lines, shown = hunk.old == '' and {} or vim.split(hunk.old:gsub('\r?\n$', ''), '\r?\n'), {}
  for i = 1, math.min(#lines, MAX_OLD_LINES) do
    shown[i] = { { lines[i]:gsub('\t', (' '):rep(vim.bo[buf].tabstop)), 'PatchPalRemoved' } }
  end
  if #lines > #shown then
    shown[#shown + 1] = { { ('… and %d more removed lines'):format(#lines - #shown), 'PatchPalMuted' } }
  end
  return shown
end

-- Neovim does not scroll by itself to what stands above the first line.
local function uncover(win)
  api.nvim_win_call(win, function()
    if vim.fn.line('w0') == 1 then
      vim.fn.winrestview({ topfill = api.nvim_win_text_height(win, { end_row = 0 }).fill })
    end
  end)
end

---@param project patchpal.Project
---@param buf integer
function M.draw(project, buf)
  local namespace, count = api.nvim_create_namespace('patchpal.hunks:' .. project.root), api.nvim_buf_line_count(buf)
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, hunk in ipairs(project.hunks[vim.uri_from_bufnr(buf)] or {}) do
    local first, after = hunk.range.start.line, math.min(hunk.range['end'].line, count)
    local row = math.min(first, count - 1)
    local mark = { virt_lines = old_lines(buf, hunk), virt_lines_above = first < count, sign_text = '▔', sign_hl_group = 'PatchPalSign' }
    if after > first then
      mark.sign_text, mark.end_row, mark.priority = '▎', after - 1, 8 -- below the signs of diagnostics
      if hunk.old ~= '' or after - first < count then -- a new file is not painted all over
        api.nvim_buf_set_extmark(buf, namespace, row, 0, { end_row = after, hl_group = 'PatchPalAdded', hl_eol = true, priority = 8 })
      end
    end
    api.nvim_buf_set_extmark(buf, namespace, row, 0, mark)
    for _, win in ipairs(first == 0 and vim.fn.win_findbuf(buf) or {}) do
      uncover(win)
    end
  end
end

---@param project patchpal.Project
---@param params { uri: string, hunks: patchpal.Hunk[] }
function M.receive(project, params)
  local buf = project:buffer(params.uri)
  -- The server spells the URI of a file that is not open in its own way.
  project.hunks[buf and vim.uri_from_bufnr(buf) or params.uri] = params.hunks[1] and params.hunks
  if buf and api.nvim_buf_is_loaded(buf) then
    M.draw(project, buf)
  end
  require('patchpal.changes').refresh(project)
end

---@param project patchpal.Project
---@return vim.quickfix.entry[] # in the order of buffers and lines
local function places(project)
  local found = {}
  for uri, hunks in pairs(project.hunks) do
    local buf = project:buffer(uri)
    for _, hunk in ipairs(buf and hunks or {}) do
      local first, added = hunk.range.start.line, hunk.range['end'].line - hunk.range.start.line
      local text = ('+%d -%d %s'):format(added, select(2, hunk.old:gsub('\n', '')), vim.trim(vim.fn.getbufoneline(buf, first + 1)))
      local last_line = api.nvim_buf_is_loaded(buf) and api.nvim_buf_line_count(buf) or math.huge
      found[#found + 1] = { bufnr = buf, lnum = math.min(first + 1, last_line), text = text }
    end
  end
  table.sort(found, function(a, b)
    return a.bufnr < b.bufnr or a.bufnr == b.bufnr and a.lnum < b.lnum
  end)
  if not found[1] and project.changes[1] then -- such as a deletion, which has no line to go to
    require('patchpal.changes').open(project)
  elseif not found[1] then
    ui.notice('No changes to review')
  end
  return found
end

---Goes to the next or previous hunk, across files and around the end.
---@param project patchpal.Project
---@param step 1|-1
function M.jump(project, step)
  local all, win = places(project), ui.code_window() or 0
  local buf, line = api.nvim_win_get_buf(win), api.nvim_win_get_cursor(win)[1]
  local ordered = step == 1 and all or vim.iter(all):rev():totable()
  local place = vim.iter(ordered):find(function(p)
    return (p.bufnr == buf and p.lnum - line or p.bufnr - buf) * step > 0
  end) or ordered[1]
  if place then
    ui.visit(place.bufnr, place.lnum)
    uncover(api.nvim_get_current_win())
  end
end

---@param project patchpal.Project
function M.list(project)
  local items = places(project)
  if items[1] then
    for _, file in ipairs(project.changes) do
      if file.kind == 'delete' or file.kind == 'rename' or file.binary then
        local words = vim.iter(require('patchpal.files').describe(file, '')):fold('', function(text, chunk)
          return text .. chunk[1]
        end)
        items[#items + 1] = { text = words .. ': see :PatchPal changes' }
      end
    end
    vim.fn.setqflist({}, ' ', { title = "PatchPal's changes", items = items })
    vim.cmd('botright copen ' .. math.min(#items, 10))
  end
end

return M
