-- Hands the server's events to the chat, the dialog, the status line and the user's autocommands.
local api = vim.api
local chat = require('patchpal.chat')
local dialog = require('patchpal.dialog')
local ui = require('patchpal.ui')
local M = {}

-- The events that bring a whole list, in a field of the same name.
local lists = { todos = true, pending = true, jobs = true }

---@class patchpal.Event See docs/protocol.md
---@field type string
---@field session? string
---@field agent? string
---@field id? string
---@field name? string
---@field title? string
---@field text? string
---@field diff? string
---@field failed? boolean
---@field denied? boolean
---@field reason? string
---@field job? string
---@field turn? integer
---@field focus? string
---@field images? table[]
---@field todos? patchpal.Todo[]
---@field pending? patchpal.Pending[]
---@field jobs? patchpal.Job[]
---@field files? patchpal.File[]
---@field more? integer how many changed files the list leaves out
---@field dialog? patchpal.Dialog
---@field status? table
---@field stop? string
---@field error? string
---@field usage? table

---@alias patchpal.Todo { content: string, status: 'pending'|'in_progress'|'completed' }
---@alias patchpal.Pending { id: string, state: 'steering'|'queued'|'unsent', text: string }
---@alias patchpal.Job { id: string, command: string }

local function announce(project, name, data)
  data.root = project.root
  -- A fault in the user's autocommand must not cost the rest of the batch.
  vim.schedule(function()
    api.nvim_exec_autocmds('User', { pattern = 'PatchPal' .. name, data = data, modeline = false })
  end)
end

---@param project patchpal.Project
---@param event patchpal.Event
local function record(project, event)
  local state = project.state
  if lists[event.type] then
    state[event.type] = event[event.type]
  elseif event.type == 'user' then -- a finished list has served by the next prompt
    state.todos = vim.iter(state.todos or {}):any(function(todo)
      return todo.status ~= 'completed'
    end) and state.todos or nil
  end
  if event.type ~= 'output' then
    table.insert(project.events, event)
  end
  if project.transcript and api.nvim_buf_is_loaded(project.transcript.buf) then
    project.transcript:add(event)
  end
end

---Adds a notice of the plugin's own to the chat. It refuses while a reply may be streaming, which it would cut in two.
---@param project patchpal.Project
---@param notice patchpal.Event
---@return boolean shown
function M.add_notice(project, notice)
  local last = vim.iter(project.events):rfind(function(event)
    return not lists[event.type]
  end)
  if last and last.type == 'text' then
    return false
  end
  record(project, notice)
  chat.refresh(project)
  return true
end

---@param project patchpal.Project
---@param event patchpal.Event
local function follow(project, event)
  project.heard = lists[event.type] and project.heard or vim.uv.now()
  if event.type == 'status' then
    project.status, project.replaying = event.status, false -- a replay ends with the status
    return announce(project, 'Status', { status = event.status })
  elseif event.type == 'draft' then
    chat.open(project)
    return require('patchpal.input').draft(project, event.text or '')
  end
  record(project, event)
  if project.replaying then
    return
  end
  local seen = chat.window(project)
  if event.type == 'start' then
    project.reveal = not seen
    dialog.withdraw(project)
    announce(project, 'Start', { session = event.session })
  elseif event.type == 'text' and project.reveal then
    chat.open(project)
  elseif event.type == 'notice' and not seen then
    ui.notice(event.text, event.failed)
  elseif event.type == 'end' and not event.agent then
    project.reveal = false
    if event.error then
      chat.open(project)
    elseif not seen then
      ui.notice(event.stop ~= 'done' and 'Cancelled' or event.files and 'Changed ' .. ui.plural(#event.files + (event.more or 0), 'file') or 'Done')
    end
    announce(project, 'End', { session = event.session, stop = event.stop, error = event.error, usage = event.usage })
  end
end

---@param project patchpal.Project
---@param params { events: patchpal.Event[] }
function M.receive(project, params)
  local status, waiting = project.status, project.dialog
  for _, event in ipairs(params.events) do
    if event.type == 'session' then
      project.session, project.events, project.state, project.replaying = event.session, {}, {}, true
      dialog.withdraw(project)
    elseif event.type == 'end' and not event.agent then
      project.changed[event.session] = event.files ~= nil
    end
    project.session = project.session or event.session
    if event.type == 'dialog' then
      dialog.add(project, event.dialog, event.session)
      announce(project, 'Waiting', { kind = event.dialog.kind, message = event.dialog.message })
    elseif event.type == 'settled' then
      dialog.remove(project, event.id)
      announce(project, 'Settled', { choice = event.text })
    elseif event.session == project.session then
      follow(project, event)
    end
  end
  dialog.show_first(project)
  chat.refresh(project)
  require('patchpal.quick').draw(project)
  if status ~= project.status or waiting ~= project.dialog then
    chat.entitle(project)
    vim.cmd.redrawstatus({ bang = true })
  end
end

---Ends all that a server which has gone would have ended.
---@param project patchpal.Project
function M.abandon(project)
  local events = vim.tbl_map(function(waiting)
    return { type = 'settled', id = waiting.id }
  end, project.dialogs)
  if project.status and project.status.busy then
    table.insert(events, { type = 'end', session = project.status.session, stop = 'error', error = 'The server stopped.' })
  end
  table.insert(events, { type = 'jobs', session = project.session })
  project.status, project.replaying = nil, false
  M.receive(project, { events = events })
  require('patchpal.quick').abandon(project)
  chat.entitle(project)
  for uri in pairs(project.hunks) do
    require('patchpal.hunks').receive(project, { uri = uri, hunks = {} })
  end
  require('patchpal.changes').receive(project, { files = {} })
end

return M
