-- workspace/applyEdit, in place of Neovim's own, which would put an edit into text that it was not made for.
local api = vim.api
local disk = require('patchpal.disk')
local M = {}

local function line_at(buf, row)
  return api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ''
end

---@param edit lsp.TextEdit
local function splice(buf, edit, encoding)
  local function locate(position)
    return position.line, vim.str_byteindex(line_at(buf, position.line), encoding, position.character, false)
  end
  local row, column = locate(edit.range.start)
  local end_row, end_column = locate(edit.range['end'])
  local lines = vim.split(edit.newText, ({ unix = '\n', dos = '\r?\n', mac = '[\r\n]' })[vim.bo[buf].fileformat])
  local count = api.nvim_buf_line_count(buf)
  if end_row < count then
    return api.nvim_buf_set_text(buf, row, column, end_row, end_column, lines)
  end
  -- The range takes in the final newline, which is no part of any line.
  if lines[#lines] == '' then
    lines[#lines] = nil
  end
  if column == 0 then
    return api.nvim_buf_set_lines(buf, row, count, true, lines)
  end
  api.nvim_buf_set_text(buf, row, column, count - 1, #line_at(buf, count - 1), lines)
end

local function end_undo_step(buf)
  api.nvim_buf_call(buf, function()
    vim.cmd('noautocmd let &l:undolevels = &l:undolevels')
  end)
end

-- A line that is replaced loses its marks.
local function restore_marks(buf, marks)
  for _, mark in ipairs(marks) do
    local name = mark.mark:match("^'(%l)$")
    if name and api.nvim_buf_get_mark(buf, name)[1] == 0 then
      api.nvim_buf_set_mark(buf, name, math.min(mark.pos[2], api.nvim_buf_line_count(buf)), mark.pos[3] - 1, {})
    end
  end
end

---@param edits lsp.TextEdit[] in order, and apart
local function change(buf, edits, encoding)
  end_undo_step(buf)
  for i = #edits, 1, -1 do
    local marks = vim.fn.getmarklist(buf)
    splice(buf, edits[i], encoding)
    restore_marks(buf, marks)
  end
  local count = api.nvim_buf_line_count(buf)
  if not vim.bo[buf].endofline and count > 1 and line_at(buf, count - 1) == '' then -- it has a final newline now
    vim.bo[buf].endofline = true
    api.nvim_buf_set_lines(buf, -2, -1, true, {})
  end
  end_undo_step(buf)
end

---@return string? refusal
local function delete(buf)
  local name = api.nvim_buf_get_name(buf)
  if vim.fn.getcmdwintype() ~= '' then -- the file would go, and its buffer could not
    return 'no buffer can be closed while the user is in the command-line window'
  elseif vim.uv.fs_lstat(name) then
    local removed, failure = vim.uv.fs_unlink(name)
    if not removed then
      return failure
    end
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do -- or the window would close
    pcall(api.nvim_win_set_buf, win, api.nvim_create_buf(true, false))
  end
  api.nvim_buf_delete(buf, { force = true })
end

---Moves a file and its buffer. Neovim's own rename would save the buffer.
---@param project patchpal.Project
---@return string? refusal
local function rename(project, buf, to)
  local from, other = api.nvim_buf_get_name(buf), vim.fn.bufadd(to)
  if vim.uv.fs_lstat(to) or vim.bo[other].modified then
    return 'the new name is taken'
  elseif vim.bo[buf].readonly or not vim.bo[buf].modifiable then
    return 'its buffer is read-only'
  end
  api.nvim_buf_delete(other, {})
  if vim.uv.fs_lstat(from) then
    local moved, failure = vim.uv.fs_rename(vim.fn.resolve(from), to)
    if not moved then
      return failure
    end
  end
  local clients = vim.lsp.get_clients({ bufnr = buf })
  for _, client in ipairs(clients) do
    vim.lsp.buf_detach_client(buf, client.id)
  end
  api.nvim_buf_call(buf, function()
    vim.cmd('silent keepalt file ' .. vim.fn.fnameescape(to))
    -- Until a renamed buffer has been written, :write refuses it with E13. A write that does nothing ends that.
    local nothing = api.nvim_create_autocmd('BufWriteCmd', { buffer = buf, command = '"' })
    pcall(vim.cmd, 'silent! write!')
    api.nvim_del_autocmd(nothing)
  end)
  local filetype = vim.filetype.match({ buf = buf })
  if filetype and filetype ~= vim.bo[buf].filetype then
    vim.bo[buf].filetype = filetype -- which attaches the servers for that type
  else
    for _, client in ipairs(clients) do
      vim.lsp.buf_attach_client(buf, client.id)
    end
  end
  project:attach(buf)
end

---@param project patchpal.Project
---@return string? refusal
local function attempt(project, params)
  local changes, base = params.edit.documentChanges, params.patchpal.base
  local last = changes[#changes]
  local buf = project:buffer(last.uri or last.oldUri or last.textDocument.uri)
  if not buf then
    return 'its buffer was closed'
  elseif last.kind == 'rename' then
    return rename(project, buf, vim.uri_to_fname(last.newUri))
  end
  local was_loaded = api.nvim_buf_is_loaded(buf)
  if was_loaded then
    disk.refresh(buf)
  else
    disk.load(buf)
  end
  if not vim.lsp.buf_is_attached(buf, project.client.id) then
    disk.note_decoding(buf)
    if vim.b[buf].patchpal_decoded or vim.bo[buf].buftype ~= '' then -- syncing it would give its text away
      return 'a plugin decodes this file; ask the user to select its text and prompt from there'
    end
  end
  local exists = vim.uv.fs_stat(api.nvim_buf_get_name(buf)) ~= nil
  local text = disk.shown(buf)
  if base == '' and not exists and not was_loaded then
    -- All that a buffer of our own making can hold is a template.
    last.edits[1].range['end'].line = api.nvim_buf_line_count(buf)
  elseif base == '' and (exists or text:find('%S')) or base ~= '' and base ~= vim.fn.sha256(text) then
    project:attach(buf)
    project:flush()
    -- A new 'fileformat' or 'endofline' changes the text, and Neovim does not say so.
    local document = { uri = vim.uri_from_bufnr(buf), version = vim.lsp.util.buf_versions[buf] }
    project:notify('textDocument/didChange', { textDocument = document, contentChanges = { { text = text } } })
    return 'its text has changed'
  end
  if vim.bo[buf].readonly or not vim.bo[buf].modifiable then
    return 'its buffer is read-only'
  elseif last.kind == 'delete' then
    return delete(buf)
  end
  if base ~= '' then
    project:attach(buf)
  end
  vim.bo[buf].buflisted = vim.bo[buf].buflisted or require('patchpal.forward').is_borrowed(buf)
  change(buf, last.edits, project.client.offset_encoding)
  project:attach(buf)
end

---@param project patchpal.Project
---@param params { edit: lsp.WorkspaceEdit, patchpal: { base: string } }
---@return lsp.ApplyWorkspaceEditResult
function M.apply(project, params)
  local ran, refusal = pcall(attempt, project, params)
  project:flush()
  return { applied = not refusal, failureReason = not ran and disk.reason(refusal) or refusal }
end

return M
