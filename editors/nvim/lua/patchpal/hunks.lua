-- Draws the agent's changes. The server tracks them.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Hunk
---@field id string
---@field range lsp.Range whole lines
---@field old string

local MAX_OLD_LINES = 200
-- Hunks are drawn up to so many lines beyond what a window shows, since a file may have thousands.
local MARGIN = 100

local function old_lines(buf, hunk)
  local lines, shown = hunk.old == '' and {} or vim.split(hunk.old:gsub('\r?\n$', ''), '\r?\n'), {}
  local rest = (' '):rep(vim.o.columns) -- so that a background fills the line
  for i = 1, math.min(#lines, MAX_OLD_LINES) do
    shown[i] = { { lines[i]:gsub('\t', (' '):rep(vim.bo[buf].tabstop)) .. rest, 'PatchPalRemoved' } }
  end
  if #lines > #shown then
    shown[#shown + 1] = { { ('… and %d more removed lines: :PatchPal diff'):format(#lines - #shown), 'PatchPalMuted' } }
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

---@param hunk patchpal.Hunk
local function draw_hunk(buf, namespace, hunk)
  local count = api.nvim_buf_line_count(buf)
  local first, after = hunk.range.start.line, math.min(hunk.range['end'].line, count)
  local row = math.min(first, count - 1)
  local mark = { virt_lines = old_lines(buf, hunk), virt_lines_above = first < count, virt_lines_overflow = 'scroll' }
  mark.sign_text, mark.sign_hl_group = '▔', 'PatchPalSign'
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

---@param project patchpal.Project
---@param buf integer
function M.draw(project, buf)
  local namespace = api.nvim_create_namespace('patchpal.hunks:' .. project.root)
  local hunks = project.hunks[vim.uri_from_bufnr(buf)]
  local views = vim.tbl_map(function(win)
    return { vim.fn.line('w0', win) - MARGIN, vim.fn.line('w$', win) + MARGIN }
  end, vim.fn.win_findbuf(buf))
  project.drawn[buf] = hunks and views
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, hunk in ipairs(hunks or {}) do
    for _, view in ipairs(views) do
      if hunk.range.start.line <= view[2] and hunk.range['end'].line >= view[1] then
        draw_hunk(buf, namespace, hunk)
        break
      end
    end
  end
end

-- Draws the hunks that have come into view.
local function catch_up()
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    local buf = api.nvim_win_get_buf(win)
    local function covers(view)
      return view[1] <= vim.fn.line('w0', win) and vim.fn.line('w$', win) <= view[2]
    end
    for _, project in pairs(require('patchpal.project').all) do
      if project.drawn[buf] and not vim.iter(project.drawn[buf]):any(covers) then
        M.draw(project, buf)
      end
    end
  end
end
api.nvim_create_autocmd({ 'WinScrolled', 'BufWinEnter', 'TabEnter' }, { group = ui.group, callback = catch_up })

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
---@return { bufnr: integer, lnum: integer, hunk: patchpal.Hunk }[] # in the order of buffers and lines
local function places(project)
  local found = {}
  for uri, hunks in pairs(project.hunks) do
    local buf = project:buffer(uri)
    local last_line = buf and api.nvim_buf_is_loaded(buf) and api.nvim_buf_line_count(buf) or math.huge
    for _, hunk in ipairs(buf and hunks or {}) do
      found[#found + 1] = { bufnr = buf, lnum = math.min(hunk.range.start.line + 1, last_line), hunk = hunk }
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
    catch_up()
    uncover(api.nvim_get_current_win())
  end
end

---@param project patchpal.Project
function M.list(project)
  local items = vim.tbl_map(function(place)
    local added, removed = place.hunk.range['end'].line - place.hunk.range.start.line, select(2, place.hunk.old:gsub('\n', ''))
    local text = ('+%d -%d %s'):format(added, removed, vim.trim(vim.fn.getbufoneline(place.bufnr, place.lnum)))
    return { bufnr = place.bufnr, lnum = place.lnum, text = text }
  end, places(project))
  if items[1] then
    for _, file in ipairs(project.changes) do
      if file.kind == 'delete' or file.kind == 'rename' or file.binary then
        items[#items + 1] = { text = require('patchpal.files').text(file) .. ': see :PatchPal changes' }
      end
    end
    vim.fn.setqflist({}, ' ', { title = "PatchPal's changes", items = items })
    vim.cmd('botright copen ' .. math.min(#items, 10))
  end
end

return M
