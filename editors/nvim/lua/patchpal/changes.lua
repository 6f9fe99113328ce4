-- The window that lists the files with pending changes. Each unfolds to its diff.
local api = vim.api
local files = require('patchpal.files')
local ui = require('patchpal.ui')
local undo = require('patchpal.undo')
local M = {}

---@class patchpal.ChangesRow
---@field file patchpal.File
---@field line? integer in the file, from 0; a file's own row has none
---@field begins? boolean it is the first of some changed lines

---@class patchpal.ChangesView
---@field buf integer
---@field rows patchpal.ChangesRow[] by line number
---@field unfolded table<string, boolean> by URI; "*" stands for the rest
---@field wanted? string the URI of the file that the cursor is to go to
---@field asking? boolean a request is on its way
---@field outdated? boolean and its reply will be old

local HINT = 'Tab unfolds · Enter opens · K keeps · R reverts · ]c [c · q closes'
local MAX_HEIGHT = 0.7 -- of the screen
local namespace = api.nvim_create_namespace('patchpal.changes')

---@param view patchpal.ChangesView
local function is_unfolded(view, uri)
  return vim.F.if_nil(view.unfolded[uri], view.unfolded['*'])
end

---Appends a file's diff. A line that did not change stands for the nearest change before it, or else the first.
---@param file patchpal.File
local function add_diff(lines, rows, file)
  local line, nearest, changing, waiting = nil, nil, false, {}
  for text in (file.diff or ''):gmatch('([^\n]*)\n') do
    local start, count = text:match('^@@ %S+ %+(%d+),?(%d*)')
    if start then -- an empty side is numbered by the line before it
      line, nearest = tonumber(start) - (count == '0' and 0 or 1), nil
    end
    if line then
      local changed = text:find('^[+-]') ~= nil
      nearest = changed and line or nearest
      lines[#lines + 1], rows[#rows + 1] = text:gsub('\r$', ''), { file = file, line = nearest, begins = changed and not changing }
      waiting[#waiting + 1] = rows[#rows]
      while nearest and waiting[1] do
        table.remove(waiting).line = nearest
      end
      line, changing = line + (text:find('^[+ ]') and 1 or 0), changed
    end
  end
end

---@param view patchpal.ChangesView
---@param pending patchpal.File[]
local function draw(view, pending)
  local lines, rows, headers = {}, {}, {}
  for _, file in ipairs(pending) do
    local unfolded = is_unfolded(view, file.uri)
    lines[#lines + 1], rows[#rows + 1] = '', { file = file }
    headers[#lines] = files.describe(file, not file.diff and unfolded and '  ' or unfolded and '▾ ' or '▸ ')
    if unfolded then
      add_diff(lines, rows, file)
    end
  end
  local win = ui.showing(view.buf)
  local place = win and api.nvim_win_call(win, vim.fn.winsaveview)
  view.rows = rows
  vim.bo[view.buf].modifiable = true
  api.nvim_buf_clear_namespace(view.buf, namespace, 0, -1)
  api.nvim_buf_set_lines(view.buf, 0, -1, true, lines[1] and lines or { 'No changes to review' })
  for line, chunks in pairs(headers) do
    ui.write(view.buf, namespace, line - 1, chunks)
    if rows[line + 1] and rows[line + 1].line then -- it must stand out between diffs
      api.nvim_buf_set_extmark(view.buf, namespace, line - 1, 0, { line_hl_group = 'CursorLine' })
    end
    if place and rows[line].file.uri == view.wanted then
      place.lnum, place.topline = line, is_unfolded(view, view.wanted) and math.min(place.topline, line) or place.topline
    end
  end
  vim.bo[view.buf].modifiable, view.wanted = false, nil
  if win then
    api.nvim_win_set_height(win, math.min(math.max(#lines, 1) + 1, math.floor(vim.o.lines * MAX_HEIGHT)))
    api.nvim_win_call(win, function()
      vim.fn.winrestview(vim.tbl_extend('force', place, { topline = #lines < vim.fn.winheight(0) and 1 or place.topline }))
    end)
  end
end

---Brings the window up to date, if it is open.
---@param project patchpal.Project
function M.refresh(project)
  local view = project.changes_view
  if not view or not api.nvim_buf_is_loaded(view.buf) then
    return
  elseif not project.client then
    view.asking = false
    return draw(view, {})
  elseif view.asking then
    view.outdated = true
    return
  end
  view.asking, view.outdated = true, false
  project:command('changes', { diff = vim.list_contains(vim.tbl_values(view.unfolded), true) }, function(reply)
    ui.unlocked(function()
      view.asking = false
      if view.outdated then
        M.refresh(project)
      elseif api.nvim_buf_is_loaded(view.buf) then
        draw(view, reply.files)
      end
    end)
  end, function()
    view.asking = false
  end)
end

---@param project patchpal.Project
---@param params { files: patchpal.File[] }
function M.receive(project, params)
  project.changes = params.files
  M.refresh(project)
end

---@param project patchpal.Project
---@return table<string, function>
local function keys(project)
  local function on_row(action)
    return function()
      local row = project.changes_view.rows[vim.fn.line('.')]
      return row and action(row)
    end
  end
  local function fold(row)
    local view = project.changes_view
    view.unfolded[row.file.uri], view.wanted = not is_unfolded(view, row.file.uri), row.file.uri
    M.refresh(project)
  end
  local function review(action)
    return on_row(function(row)
      local by_hunk = row.file.kind ~= 'delete'
      undo.review(project, action, { uri = row.file.uri, line = by_hunk and row.line or nil })
    end)
  end
  local function jump(step)
    return function()
      local rows = project.changes_view.rows
      for line = vim.fn.line('.') + step, step == 1 and #rows or 1, step do
        if rows[line].begins or not rows[line].line and not (rows[line + 1] or {}).line then
          return api.nvim_win_set_cursor(0, { line, 0 })
        end
      end
    end
  end
  return {
    ['<Tab>'] = on_row(fold),
    za = on_row(fold),
    ['<CR>'] = on_row(function(row)
      local buf = row.file.kind ~= 'delete' and not row.file.binary and project:buffer(row.file.uri)
      if not buf then
        return fold(row)
      end
      local first = (project.hunks[vim.uri_from_bufnr(buf)] or {})[1]
      ui.visit(buf, (row.line or first and first.range.start.line or 0) + 1)
    end),
    K = review('keep'),
    R = review('revert'),
    [']c'] = jump(1),
    ['[c'] = jump(-1),
    q = function()
      local win = api.nvim_get_current_win()
      api.nvim_set_current_win(ui.code_window() or ui.new_code_window())
      api.nvim_win_close(win, true)
    end,
  }
end

---Opens the window below the user's file, and enters it.
---@param project patchpal.Project
---@param unfold? string the URI of the file whose diff to show, or "*" for all
function M.open(project, unfold)
  local win = ui.showing(project.changes_view and project.changes_view.buf)
  if not win then
    if project.changes_view then -- it may be open in another tab page
      pcall(api.nvim_buf_delete, project.changes_view.buf, {})
    end
    local buf = ui.scratch(project, 'patchpal-changes', keys(project), {})
    vim.bo[buf].syntax, vim.bo[buf].tabstop = 'diff', 4
    project.changes_view = { buf = buf, rows = {}, unfolded = {} }
    win = ui.window(buf, { split = 'below', win = ui.code_window() or ui.new_code_window(), height = 2 })
  end
  if not win then
    return ui.notice('There is no room for the list of changes', true)
  end
  local options = vim.wo[win][0]
  options.winbar, options.statusline = '%#PatchPalUser#Changes%#PatchPalMuted#  ' .. HINT .. '%<', ' '
  options.winfixwidth = false
  project.changes_view.unfolded, project.changes_view.wanted = unfold and { [unfold] = true } or {}, unfold
  api.nvim_set_current_win(win)
  project:ready(function()
    M.refresh(project)
  end)
end

return M
