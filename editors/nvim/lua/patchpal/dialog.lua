-- The dialogs that wait, which of them is shown, and their answers.
local chat = require('patchpal.chat')
local question = require('patchpal.question')
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Dialog See docs/protocol.md
---@field id string
---@field kind 'edit'|'command'|'permission'|'question'|'plan'
---@field message string
---@field heading string
---@field detail string
---@field covers string
---@field choices string[]
---@field freeText boolean
---@field files (patchpal.File|{ notes?: string[] })[]
---@field document? string
---@field session string
---@field elsewhere? string the title of its conversation, while that is not the current one
---@field win? integer
---@field first_choice? integer its line in that window
---@field back? { win: integer, typing: boolean } where the user came from
---@field request? thread the showMessageRequest, which waits for its reply
---@field on_yes? fun() set if the plugin asks by itself, and not the server

M.ANOTHER = 'Another answer'
local OWN = 'own' -- the id of the plugin's own question

local function reply(dialog, value)
  local request = dialog.request
  dialog.request = nil
  return request and coroutine.resume(request, value)
end

---Says in a dialog which conversation asks, if that is not the current one.
---@param project patchpal.Project
---@param dialog patchpal.Dialog
local function label(project, dialog)
  dialog.elsewhere = dialog.session ~= project.session and '' or nil
  return dialog.elsewhere and project:command('sessions', nil, function(listing)
    for _, session in ipairs(listing.sessions) do
      if session.id == dialog.session and dialog.elsewhere then
        dialog.elsewhere = ui.abridge(session.title, 60)
        ui.unlocked(function()
          question.show(project)
        end)
      end
    end
  end)
end

---Shows the waiting dialog of the current conversation, or else the oldest, in place of the one that is shown.
---@param project patchpal.Project
function M.show_first(project)
  local shown, first = project.dialog, project.dialogs[1]
  for _, dialog in ipairs(project.dialogs) do
    first = dialog.session == project.session and dialog or first
  end
  if first == shown and (not shown or (shown.elsewhere ~= nil) == (shown.session ~= project.session)) then
    return
  end
  project.dialog = first
  if shown then
    question.hide(shown)
  end
  if first then
    label(project, first)
    question.show(project)
  end
  if first and not first.win then -- a plugin may make a toast of a notice, which would cover the diff
    ui.notice('Waiting for you: ' .. first.message, true)
  end
  chat.entitle(project)
end

---@param project patchpal.Project
---@param id string
---@return patchpal.Dialog?, integer?
local function find(project, id)
  for i, dialog in ipairs(project.dialogs) do
    if dialog.id == id then
      return dialog, i
    end
  end
end

---@param project patchpal.Project
---@param dialog patchpal.Dialog
---@param session string
function M.add(project, dialog, session)
  dialog.session = session
  table.insert(project.dialogs, dialog)
end

---@param project patchpal.Project
---@param id string
function M.remove(project, id)
  local dialog, i = find(project, id)
  if dialog then
    table.remove(project.dialogs, i)
    reply(dialog, vim.NIL)
    return dialog.document and require('patchpal.look').away_from(dialog.document)
  end
end

---Asks whether to do something, in the way of the server's questions, which takes no key.
---@param project patchpal.Project
---@param message string
---@param yes string the title of the choice
---@param on_yes fun()
function M.confirm(project, message, yes, on_yes)
  M.withdraw(project)
  local dialog = { id = OWN, kind = 'question', message = message, heading = message, detail = '', covers = '', files = {} }
  M.add(project, vim.tbl_extend('error', dialog, { choices = { yes, 'Cancel' }, on_yes = on_yes }), project.session)
  M.show_first(project)
end

---Drops the plugin's own question, once a yes would no longer mean what it asked.
---@param project patchpal.Project
function M.withdraw(project)
  if find(project, OWN) then
    M.remove(project, OWN)
    M.show_first(project)
  end
end

---@param project patchpal.Project
---@param dialog patchpal.Dialog
---@param choice string
---@param reason? string
function M.answer(project, dialog, choice, reason)
  if not dialog.on_yes then
    return project:command('answer', { id = dialog.id, choice = choice, reason = reason })
  end
  M.withdraw(project)
  if choice == 'Allow' or choice:lower() == dialog.choices[1]:lower() then
    dialog.on_yes()
  end
end

---Has the server ask for an answer in the user's own words.
---@param dialog patchpal.Dialog
function M.ask_for_text(dialog)
  reply(dialog, { title = M.ANOTHER })
end

---Reports whether the next prompt would answer a question.
---@param project patchpal.Project
---@return boolean?
function M.takes_text(project)
  return project.dialog and project.dialog.freeText and project.dialog.session == project.session
end

---Leaves window/showMessageRequest unanswered while its dialog waits, since null would deny.
---@param project patchpal.Project
function M.hold(project, params)
  local dialog = find(project, params.patchpal.id)
  if not dialog then
    return vim.NIL
  end
  dialog.request = coroutine.running()
  return coroutine.yield()
end

---@param params { prompt: string }
function M.input(_, params)
  local request = coroutine.running()
  vim.schedule(function()
    vim.ui.input({ prompt = vim.fn.strcharpart(params.prompt, 0, 60) .. ' ' }, function(text)
      coroutine.resume(request, text and { text = text } or vim.NIL)
    end)
  end)
  return coroutine.yield()
end

return M
