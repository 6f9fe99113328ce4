-- Shows things beside the chat: a file, the whole of a long text, or a document of the server's.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---Goes to the path:line under the cursor, or else the first one on its line.
---@param project patchpal.Project
function M.at_place(project)
  local target
  for _, link in ipairs(require('patchpal.links').find(project.root, api.nvim_get_current_line())) do
    target = (not target or link.from <= vim.fn.col('.')) and link or target
  end
  if target then
    ui.visit(vim.fn.bufadd(target.path), target.line or 0, target.column)
  end
end

---Shows a text in a floating window, and enters it.
---@param project patchpal.Project
---@param page { title: string, text: string, syntax?: string, at_end?: boolean }
function M.at_text(project, page)
  local back = api.nvim_get_current_win()
  local function close()
    api.nvim_set_current_win(api.nvim_win_is_valid(back) and back or ui.code_window() or ui.new_code_window())
  end
  local function go()
    M.at_place(project)
  end
  local buf = ui.scratch(project, 'patchpal-output', { q = close, ['<Esc>'] = close, ['<CR>'] = go, gf = go }, ui.lines(page.text))
  vim.bo[buf].syntax, vim.bo[buf].tabstop = page.syntax or '', 4
  local width, room = math.max(math.min(vim.o.columns - 6, 110), 1), math.max(vim.o.lines - 8, 1)
  local place = { relative = 'editor', row = 2, col = (vim.o.columns - width - 2) / 2, width = width, height = 1, border = 'rounded' }
  local labels = { title = ' ' .. ui.abridge(page.title, width - 2) .. ' ', footer = ' q closes ', footer_pos = 'right' }
  local win = ui.window(buf, vim.tbl_extend('error', place, labels))
  if win then
    api.nvim_win_set_height(win, math.min(api.nvim_win_text_height(win, {}).all, room))
    api.nvim_set_current_win(win)
    vim.cmd.normal({ page.at_end and 'Gzb' or 'gg', bang = true })
    local leave = vim.schedule_wrap(function()
      pcall(api.nvim_win_close, win, true)
    end)
    api.nvim_create_autocmd('WinLeave', { buffer = buf, once = true, callback = leave })
  end
end

---Shows all of a call's output or diff, or a thought. What matters in a command's output is at its end.
---@param project patchpal.Project
---@param call patchpal.Call
function M.at_call(project, call)
  local text = call.diff and call.text .. '\n\n' .. call.diff or call.text
  M.at_text(project, { title = call.title, text = text, syntax = text:find('\n@@ ') and 'diff' or nil, at_end = call.name == 'run_shell' })
end

---Answers window/showDocument. Neovim's own handler would split the current window, which may be the chat's input.
---@param params lsp.ShowDocumentParams
---@param context lsp.HandlerContext
---@return lsp.ShowDocumentResult
function M.at_document(_, params, context)
  if params.external then
    return vim.lsp.handlers['window/showDocument'](nil, params, context)
  end
  local buf = vim.uri_to_bufnr(params.uri)
  if not api.nvim_buf_is_loaded(buf) then
    require('patchpal.disk').load(buf)
  end
  return { success = ui.showing(buf) ~= nil or (pcall(api.nvim_open_win, buf, false, { split = 'above', win = ui.code_window() or -1 })) }
end

---Closes the window of a document that has served. Its buffer stays, with any unsaved text.
---@param uri string
function M.away_from(uri)
  local win = ui.showing(vim.uri_to_bufnr(uri))
  local others = vim.tbl_filter(function(other)
    return other ~= win and not ui.is_ours(other)
  end, api.nvim_tabpage_list_wins(0))
  if win and others[1] then
    pcall(api.nvim_win_hide, win)
  end
end

return M
