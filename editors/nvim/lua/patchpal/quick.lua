-- A quick edit, which shows its progress at the selection since it opens no chat.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

local namespace = api.nvim_create_namespace('patchpal.quick')

---@class patchpal.QuickEdit
---@field prompt string
---@field buf integer
---@field row integer where it began
---@field mark? integer

---Brings the labels of all quick edits up to date.
---@param project patchpal.Project
function M.draw(project)
  for edit in pairs(project.quick_edits) do
    local queued = vim.iter(project.state.pending or {}):any(function(prompt)
      return prompt.text == edit.prompt
    end)
    local state = queued and 'queued' or project.dialog and 'waiting for you' or 'editing…'
    if api.nvim_buf_is_loaded(edit.buf) then
      local row = edit.mark and api.nvim_buf_get_extmark_by_id(edit.buf, namespace, edit.mark, {})[1] or edit.row
      local mark = { id = edit.mark, virt_text = { { ' ● PatchPal: ' .. state, 'PatchPalWaiting' } }, strict = false }
      edit.mark = api.nvim_buf_set_extmark(edit.buf, namespace, row, 0, mark)
    end
  end
end

---@param edit patchpal.QuickEdit
local function finish(project, edit)
  project.quick_edits[edit] = nil
  if edit.mark and api.nvim_buf_is_loaded(edit.buf) then
    api.nvim_buf_del_extmark(edit.buf, namespace, edit.mark)
  end
end

---Removes the labels that a server which has gone will never end.
---@param project patchpal.Project
function M.abandon(project)
  for edit in pairs(project.quick_edits) do
    finish(project, edit)
  end
end

---@param project patchpal.Project its server must be running
---@param argument { prompt: string, uri?: string, range?: lsp.Range } as for patchpal.run
function M.run(project, argument)
  local buf = argument.uri and project:buffer(argument.uri) or -1
  local edit = { prompt = argument.prompt, buf = buf, row = argument.range and argument.range.start.line or 0 }
  project.quick_edits[edit] = true
  M.draw(project)
  project:command('run', vim.tbl_extend('force', argument, { quick = true, wait = true }), function(outcome)
    ui.unlocked(function() -- after the turn's events
      finish(project, edit)
      if outcome.stop == 'done' and not project.changed[outcome.session] then
        ui.notice('Nothing was changed')
      end
    end)
  end, function()
    finish(project, edit)
  end)
end

return M
