-- Takes things back: keep and revert, undo, redo and rewind.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---@type { action: table, at: number, running: boolean }?
local latest

---Runs a command, unless it only repeats the last one as a double click would: at the same
---place, and within 'mousetime' or before that one has ended.
---@param project patchpal.Project
---@param name string
---@param argument? table
---@param on_reply? fun(reply: any)
---@param on_failure? fun(failure: lsp.ResponseError): boolean? whether it has dealt with the failure
local function once(project, name, argument, on_reply, on_failure)
  local this = { action = { name, api.nvim_get_current_buf(), vim.fn.line('.'), vim.tbl_keys(argument or {}) }, at = vim.uv.now() }
  if latest and vim.deep_equal(latest.action, this.action) and (latest.running or this.at - latest.at < vim.o.mousetime) then
    return
  end
  latest, this.running = this, project.client ~= nil
  project:command(name, argument, function(reply)
    this.running = false
    return on_reply and on_reply(reply)
  end, function(failure)
    latest = nil
    return on_failure and on_failure(failure)
  end)
end

---Forgets a command that a server which has gone will never end.
function M.abandon()
  latest = nil
end

---@param project patchpal.Project
---@param action 'keep'|'revert'
---@param argument? { uri: string, line?: integer } without it, all that is pending
function M.review(project, action, argument)
  once(project, action .. 'Hunk', argument, function(reply)
    ui.notice(('%s %s'):format(action == 'keep' and 'Kept' or 'Reverted', ui.plural(reply.hunks, 'change')))
  end)
end

---Runs an undo, a redo or a rewind. If that would overwrite later work, it offers to go on anyway.
---@param project patchpal.Project
---@param name 'undo'|'redo'|'rewind'
---@param argument table
function M.run(project, name, argument)
  local dialog = require('patchpal.dialog')
  local function report(reply)
    return name == 'rewind' and project:tell(reply.text) -- the server announces the others
  end
  once(project, name, argument, report, function(failure)
    if type(failure.data) ~= 'table' or not failure.data.canForce then
      return false
    end
    dialog.confirm(project, ui.capitalise(failure.message) .. '.', ui.capitalise(name) .. ' anyway', function()
      project:command(name, vim.tbl_extend('force', argument, { force = true }), report)
    end)
    return true
  end)
  dialog.withdraw(project)
end

local parts = {
  { title = 'The files and the conversation' },
  { title = 'Only the conversation', only = 'conversation' },
  { title = 'Only the files', only = 'files' },
}

---Asks in what to go back to just before a prompt, and goes there.
---@param project patchpal.Project
---@param prompt patchpal.Event
function M.rewind_to(project, prompt)
  local session = project.session
  ui.pick(('Rewind to before "%s"'):format(ui.abridge(prompt.text or '', 40)), parts, function(part)
    return part.title
  end, function(part)
    M.run(project, 'rewind', { session = session, turn = prompt.turn, only = part.only })
  end)
end

---Lets the user pick the prompt to rewind to.
---@param project patchpal.Project
function M.pick_prompt(project)
  local prompts = vim.iter(project.events):rev():filter(function(event)
    return event.type == 'user' and event.turn ~= nil
  end):totable()
  if not prompts[1] then
    return ui.notice('This conversation has no turn to rewind')
  end
  ui.pick('Rewind to before', prompts, function(prompt)
    return ui.abridge(prompt.text or '', vim.o.columns - 10)
  end, function(prompt)
    M.rewind_to(project, prompt)
  end)
end

return M
