-- :PatchPal. Its first word is a subcommand only if the rest fits that subcommand; all else is a prompt.
local chat = require('patchpal.chat')
local projects = require('patchpal.project')
local prompt = require('patchpal.prompt')
local subcommands = require('patchpal.subcommands')
local M = {}

-- How long completion on the command line waits for the server, in milliseconds.
local COMPLETION_WAIT = 1000

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local project, focus, text = projects.of(), prompt.focus(call), vim.trim(call.args)
  local name, rest = text:match('^(%S*)%s*(.*)$')
  local sub = not call.bang and subcommands[name]
  if sub and (rest == '' or vim.list_contains(sub.words or {}, rest) or sub.takes and sub.takes(project, rest, focus)) then
    sub.run(project, rest, focus)
  elseif text ~= '' then
    chat.open(project)
    chat.follow(project)
    prompt.send(project, { prompt = text }, focus)
  elseif chat.window(project) and call.range == 0 then
    chat.close(project)
  else
    project.selection = focus and focus.last and focus
    chat.enter(project)
    project:start()
  end
end

local function ask(project, command, argument)
  local answer
  project:command(command, argument, function(reply)
    answer = reply
  end)
  vim.wait(COMPLETION_WAIT, function()
    return answer ~= nil
  end, 5)
  return answer or {}
end

---@param word string
---@param line string up to the cursor
---@return string[]
function M.complete(word, line)
  local before = vim.trim(line:sub(1, #line - #word):match('P%a*!?%s(.*)$') or '')
  if word:find('^@') or word:find('^/') and before == '' then
    return vim.tbl_map(function(item)
      return item.label
    end, ask(projects.of(), 'complete', { text = word }))
  end
  local sub = subcommands[before] or {}
  local words = before == '' and vim.tbl_keys(subcommands) or sub.choices and ask(projects.of(), sub.choices).choices or sub.words
  local listed, part = word:match('^(.-)([^,+]*)$') -- tools come as +a,b
  local found = {}
  for _, candidate in ipairs(words or {}) do
    found[#found + 1] = vim.startswith(candidate, part) and listed .. candidate or nil
  end
  table.sort(found)
  return found
end

return M
