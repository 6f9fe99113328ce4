-- Sends a prompt, with where the user is.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Focus
---@field buf integer
---@field first? integer the cursor's line or the first selected one, from 1
---@field last? integer the last selected line

---@param call? { range: integer, line1: integer, line2: integer } without it, only the file is named
---@return patchpal.Focus?
function M.focus(call)
  local win = ui.code_window()
  local buf = win and api.nvim_win_get_buf(win)
  if not buf or api.nvim_buf_get_name(buf):find('^%a[%w+.-]+://') then
    return nil
  elseif not call or win ~= api.nvim_get_current_win() then
    return { buf = buf }
  end
  return { buf = buf, first = call.line1, last = call.range > 0 and call.line2 or nil }
end

---Puts a focus in the server's terms. The server must be running.
---@param project patchpal.Project
---@param focus? patchpal.Focus
---@return { uri?: string, range?: lsp.Range, diagnostics?: lsp.Diagnostic[] }
function M.describe(project, focus)
  if not focus or not api.nvim_buf_is_loaded(focus.buf) then
    return {}
  end
  -- The empty buffer that Neovim starts with is no place to work in.
  if api.nvim_buf_get_name(focus.buf) == '' and not vim.bo[focus.buf].modified and not focus.last then
    return {}
  end
  if vim.b[focus.buf].patchpal_decoded and not focus.last then -- it may be a secret, which only a selection gives
    return {}
  end
  project:attach(focus.buf)
  local place = { uri = vim.uri_from_bufnr(focus.buf) }
  if focus.first then
    local start = { line = focus.first - 1, character = 0 }
    place.range = { start = start, ['end'] = focus.last and { line = focus.last, character = 0 } or start }
    place.diagnostics = require('patchpal.diagnostics').within(focus.buf, place.range)
  end
  return place
end

---@param project patchpal.Project
---@param argument { prompt: string, queue?: boolean }
---@param focus? patchpal.Focus
---@param on_sent? fun()
---@param on_failure? fun()
function M.send(project, argument, focus, on_sent, on_failure)
  -- The server takes a prompt as the answer to its conversation's question, unless it comes with lines.
  if require('patchpal.dialog').takes_text(project) and focus and not focus.last then
    focus = { buf = focus.buf }
  end
  project:ready(function()
    project:command('run', vim.tbl_extend('error', argument, M.describe(project, focus)), on_sent, on_failure)
  end)
end

return M
