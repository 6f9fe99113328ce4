-- What the user does with conversations, and with the prompts and commands that wait in one.
local chat = require('patchpal.chat')
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Session
---@field id string
---@field title string
---@field updated string
---@field interrupted boolean
---@field busy boolean
---@field waiting boolean

---@param project patchpal.Project
---@param id string or "new" or "latest"
function M.open(project, id)
  project:command('sessions', { open = id }, function()
    chat.open(project)
  end)
end

---Ends the turn of this conversation or, if it has none, of the one whose question is shown.
---@param project patchpal.Project
function M.cancel(project)
  local idle = not (project.status and project.status.busy)
  project:command('cancel', { session = idle and project.dialog and project.dialog.session or nil })
end

---@param project patchpal.Project
function M.retry(project)
  chat.open(project)
  chat.follow(project)
  project:command('run', { retry = true })
end

---@type table<string, fun(project: patchpal.Project, session: patchpal.Session)>
local session_actions = {
  open = function(project, session)
    M.open(project, session.id)
  end,
  rename = function(project, session)
    vim.ui.input({ prompt = 'Title: ', default = session.title }, function(title)
      return title and title:find('%S') and project:command('sessions', { rename = session.id, title = title }, function()
        ui.notice('Renamed to ' .. title)
      end)
    end)
  end,
  delete = function(project, session)
    ui.pick(('Delete "%s" for good?'):format(session.title), { 'Delete', 'Cancel' }, tostring, function(choice)
      return choice == 'Delete' and project:command('sessions', { delete = session.id }, function()
        ui.notice('Deleted ' .. session.title)
      end)
    end)
  end,
}

---@param project patchpal.Project
---@param action 'open'|'rename'|'delete'
function M.pick(project, action)
  project:command('sessions', nil, function(reply)
    if not reply.sessions[1] then
      return ui.notice('This project has no conversation yet')
    end
    ui.pick(ui.capitalise(action) .. ' a conversation', reply.sessions, function(session)
      local state = session.waiting and ' (waiting for you)' or session.busy and ' (working)' or session.interrupted and ' (cut off)' or ''
      return session.updated:sub(1, 16):gsub('T', ' ') .. '  ' .. session.title .. state .. (session.id == reply.current and ' (current)' or '')
    end, function(session)
      session_actions[action](project, session)
    end)
  end)
end

---Moves a pending prompt back into the input.
---@param project patchpal.Project
---@param prompt patchpal.Pending
function M.edit_pending(project, prompt)
  project:command('unqueue', { id = prompt.id }, function(reply)
    chat.open(project)
    require('patchpal.input').append(project, reply.prompt)
  end)
end

---@param project patchpal.Project
function M.pick_pending(project)
  if not project.state.pending then
    return ui.notice('No prompt is pending')
  end
  ui.pick('Pending prompts', project.state.pending, function(prompt)
    return ui.abridge(prompt.text, vim.o.columns - 10)
  end, function(prompt)
    ui.pick(ui.abridge(prompt.text, 40), { 'Edit', 'Remove', prompt.state ~= 'steering' and 'Send now' or nil }, tostring, function(action)
      if action == 'Edit' then
        M.edit_pending(project, prompt)
      elseif action == 'Remove' then
        project:command('unqueue', { id = prompt.id })
      else
        project:command('run', { pending = prompt.id })
      end
    end)
  end)
end

---@param project patchpal.Project
function M.pick_job(project)
  if not project.state.jobs then
    return ui.notice('No command runs in the background')
  end
  ui.pick('Stop a background command', project.state.jobs, function(job)
    return job.command
  end, function(job)
    project:command('stopJob', { id = job.id })
  end)
end

return M
