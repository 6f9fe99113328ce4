-- What each subcommand of :PatchPal does.
local changes = require('patchpal.changes')
local chat = require('patchpal.chat')
local conversation = require('patchpal.conversation')
local dialog = require('patchpal.dialog')
local hunks = require('patchpal.hunks')
local projects = require('patchpal.project')
local prompt = require('patchpal.prompt')
local question = require('patchpal.question')
local ui = require('patchpal.ui')
local undo = require('patchpal.undo')

---@class patchpal.Subcommand
---@field run fun(project: patchpal.Project, rest: string, focus?: patchpal.Focus)
---@field words? string[] what may follow it
---@field takes? fun(project: patchpal.Project, rest: string, focus?: patchpal.Focus): any whether other text is its own
---@field choices? string the server's command that lists what may follow

---@type table<string, patchpal.Subcommand>
local subcommands = {}

local function one_word(_, rest)
  return not rest:find('%s')
end

-- The dialog may be that of another project than the one that the user has moved to.
local function waiting(project)
  return project.dialog and project or vim.iter(vim.tbl_values(projects.all)):find(function(other)
    return other.dialog
  end)
end

---@param choice? string or its number. Without one, the user goes into the dialog
local function answer(project, choice, reason)
  project = waiting(project)
  if not project then
    ui.notice('Nothing waits for an answer')
  elseif not choice then
    question.enter(project)
  else
    dialog.answer(project, project.dialog, project.dialog.choices[tonumber(choice)] or choice, reason)
  end
end

subcommands.allow = {
  words = { 'session', 'always' },
  run = function(project, rest)
    answer(project, ({ session = 'Allow for session', always = 'Always allow' })[rest] or 'Allow')
  end,
}

subcommands.deny = {
  takes = waiting,
  run = function(project, rest)
    answer(project, 'Deny', rest)
  end,
}

subcommands.answer = {
  takes = waiting,
  run = function(project, rest)
    answer(project, rest ~= '' and rest or nil)
  end,
}

subcommands.show = {
  run = function(project)
    project = waiting(project)
    if not project then
      return ui.notice('Nothing waits for an answer')
    end
    question.show_whole(project)
  end,
}

subcommands.edit = {
  takes = function(_, _, focus)
    return focus and focus.last
  end,
  run = function(project, rest, focus)
    if not focus or not focus.first then
      return ui.notice('A quick edit needs a file: run it from there', true)
    end
    focus.last = focus.last or focus.first
    local function send(instruction)
      if instruction and instruction:find('%S') then
        project:ready(function()
          require('patchpal.quick').run(project, vim.tbl_extend('error', { prompt = instruction }, prompt.describe(project, focus)))
        end)
      end
    end
    if rest == '' then
      return vim.ui.input({ prompt = 'Edit: ' }, send)
    end
    send(rest)
  end,
}

subcommands.review = {
  run = function(project, _, focus)
    if not focus or not focus.last then
      return hunks.list(project)
    end
    project:ready(function() -- the code action has the server's wording
      local place = prompt.describe(project, focus)
      local params = { textDocument = { uri = place.uri }, range = place.range, context = { diagnostics = {} } }
      project.client:request('textDocument/codeAction', params, function(_, actions)
        for _, action in ipairs(actions or {}) do
          if action.command.arguments[1].review then
            return project:command('run', action.command.arguments[1])
          end
        end
        ui.notice('There is nothing to review in these lines')
      end, focus.buf)
    end)
  end,
}

for name, step in pairs({ next = 1, prev = -1 }) do
  subcommands[name] = {
    run = function(project)
      hunks.jump(project, step)
    end,
  }
end

subcommands.changes = {
  run = function(project)
    changes.open(project)
  end,
}

subcommands.diff = {
  run = function(project)
    changes.open(project, '*')
  end,
}

for _, name in ipairs({ 'keep', 'revert' }) do
  subcommands[name] = {
    words = { 'file', 'all' },
    run = function(project, rest, focus)
      if rest ~= 'all' and not (focus and focus.first) then
        return ui.notice('Go to the change first, or add "all"', true)
      end
      local argument = rest ~= 'all' and { uri = vim.uri_from_bufnr(focus.buf), line = rest == '' and focus.first - 1 or nil } or nil
      undo.review(project, name, argument)
    end,
  }
end

for name, words in pairs({ undo = { 'force', 'skip' }, redo = { 'force' } }) do
  subcommands[name] = {
    words = words,
    run = function(project, rest)
      undo.run(project, name, rest ~= '' and { [rest] = true } or {})
    end,
  }
end

---@param rest string "N", "N files" or "N conversation"
local function rewind_argument(_, rest)
  local turns, only = rest:match('^(%d+)%s*(%a*)$')
  return turns and vim.list_contains({ '', 'files', 'conversation' }, only) and { turns = tonumber(turns), only = only }
end

subcommands.rewind = {
  takes = rewind_argument,
  run = function(project, rest)
    if rest == '' then
      return undo.pick_prompt(project)
    end
    undo.run(project, 'rewind', rewind_argument(project, rest))
  end,
}

subcommands.cancel = { run = conversation.cancel }
subcommands.retry = { run = conversation.retry }
subcommands.pending = { run = conversation.pick_pending }
subcommands.jobs = { run = conversation.pick_job }

subcommands.compact = {
  run = function(project)
    chat.open(project)
    project:command('compact')
  end,
}

for name, id in pairs({ new = 'new', resume = 'latest' }) do
  subcommands[name] = {
    run = function(project)
      conversation.open(project, id)
    end,
  }
end

subcommands.sessions = {
  words = { 'rename', 'delete' },
  run = function(project, rest)
    conversation.pick(project, rest == '' and 'open' or rest)
  end,
}

for name, command in pairs({ model = 'setModel', mode = 'setMode' }) do
  local function set(project, value)
    project:command(command, { [name] = value }, function(reply)
      if value ~= '' or not reply.choices[1] then
        return project:tell(reply[name] == '' and 'No model is set: :PatchPal model PROVIDER/MODEL' or 'The ' .. name .. ' is ' .. reply[name])
      end
      ui.pick('The ' .. name .. ' is ' .. reply[name], reply.choices, tostring, function(choice)
        set(project, choice)
      end)
    end)
  end
  subcommands[name] = { takes = one_word, choices = command, run = set }
end

subcommands.tools = {
  takes = one_word,
  choices = 'setTools',
  run = function(project, rest)
    project:command('setTools', rest ~= '' and { tools = rest == 'none' and {} or rest } or nil, function(reply)
      project:tell('Tools: ' .. (type(reply.tools) == 'table' and reply.tools[1] and table.concat(reply.tools, ', ') or 'none'))
    end)
  end,
}

subcommands.permissions = {
  words = { 'revoke' },
  run = function(project, rest)
    project:command('permissions', nil, function(reply)
      if rest == '' then
        return project:tell(reply.text)
      elseif type(reply.grants) ~= 'table' or not reply.grants[1] then
        return ui.notice('Nothing is granted')
      end
      ui.pick('Revoke', vim.list_extend(reply.grants, { 'all' }), tostring, function(grant)
        project:command('permissions', { revoke = grant }, function()
          ui.notice('Revoked ' .. grant)
        end)
      end)
    end)
  end,
}

return subcommands
