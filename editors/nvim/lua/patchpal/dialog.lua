-- Shows the question that waits. It takes no focus and no key until the user goes to it.
local api = vim.api
local chat = require('patchpal.chat')
local ui = require('patchpal.ui')
local M = {}

---@class patchpal.Dialog See docs/protocol.md
---@field id string
---@field kind 'edit'|'command'|'permission'|'question'|'plan'
---@field message string
---@field detail string
---@field covers string
---@field choices string[]
---@field freeText boolean
---@field files table[]
---@field session string
---@field win? integer
---@field back? { win: integer, typing: boolean } where the user came from
---@field request? thread the showMessageRequest, which waits for its reply
---@field on_yes? fun() set if the plugin asks by itself, and not the server

local ANOTHER = 'Another answer'
local OWN = 'own' -- the id of the plugin's own question
local SHORT_COMMAND = 50
local namespace = api.nvim_create_namespace('patchpal.dialog')

local commands = {
  ['Allow'] = ':PatchPal allow',
  ['Allow for session'] = ':PatchPal allow session',
  ['Always allow'] = ':PatchPal allow always',
  ['Deny'] = ':PatchPal deny [reason]',
}

local function reply(dialog, value)
  local request = dialog.request
  dialog.request = nil
  return request and coroutine.resume(request, value)
end

local function leave(dialog)
  if dialog.win == api.nvim_get_current_win() then
    local back = dialog.back and api.nvim_win_is_valid(dialog.back.win) and dialog.back or { win = ui.code_window() }
    api.nvim_set_current_win(back.win or 0)
    if back.typing then
      vim.cmd.startinsert({ bang = true })
    end
  end
end

-- The message holds a command too: a short one is shown there, any other only below.
local function wording(dialog)
  local from, to = dialog.message:find(dialog.detail:gsub('\n', ' ⏎ '):gsub('\t', ' '), 1, true)
  if dialog.kind == 'edit' and #dialog.files == 1 then -- the message names the file
    return dialog.message, (dialog.detail:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', ''))
  elseif dialog.kind ~= 'command' or not from then
    return dialog.message, dialog.detail ~= dialog.message and dialog.detail or ''
  elseif #dialog.detail < SHORT_COMMAND and not dialog.detail:find('\n') then
    return dialog.message, ''
  end
  return dialog.message:sub(1, from - 1) .. 'the command below' .. dialog.message:sub(to + 1), dialog.detail
end

---@param project patchpal.Project
local function new_buffer(project, dialog, width)
  local message, detail = wording(dialog)
  local lines, choices = { message }, vim.list_extend({ unpack(dialog.choices) }, { dialog.freeText and ANOTHER or nil })
  for _, choice in ipairs(choices) do
    lines[#lines + 1] = '  ' .. choice
  end
  lines[#lines + 1] = dialog.covers ~= '' and 'Remembering covers ' .. dialog.covers .. '.' or nil
  local head = #lines
  if detail ~= '' then
    vim.list_extend(lines, ui.lines((dialog.kind == 'edit' and '' or '\n') .. detail))
  end

  local function back()
    leave(dialog)
  end
  local function choose()
    local choice = choices[vim.fn.line('.') - 1]
    if not choice then
      return api.nvim_win_set_cursor(0, { 2, 2 })
    end
    leave(dialog)
    if vim.fn.index(dialog.choices, choice) < 0 then
      return reply(dialog, { title = ANOTHER })
    end
    M.answer(project, dialog, choice)
  end
  local buf = ui.scratch(project, 'patchpal-dialog', { ['<CR>'] = choose, q = back, ['<Esc>'] = back }, lines)
  vim.bo[buf].syntax, vim.bo[buf].tabstop = dialog.kind == 'edit' and 'diff' or '', 4
  api.nvim_buf_set_extmark(buf, namespace, 0, 0, { end_row = 1, hl_group = 'PatchPalWaiting' })
  api.nvim_buf_set_extmark(buf, namespace, #choices + 1, 0, { end_row = head, hl_group = 'PatchPalMuted' })
  if dialog.kind == 'command' then
    api.nvim_buf_set_extmark(buf, namespace, head, 0, { end_row = #lines, hl_group = 'PatchPalCommand' })
  end
  local column = math.min(#'Allow for session', width - #commands.Deny - 4)
  for i, choice in ipairs(choices) do
    local gap = (' '):rep(column - vim.fn.strdisplaywidth(choice))
    local by_number = choice == ANOTHER and ':PatchPal TEXT' or ':PatchPal answer ' .. i
    for _, hint in ipairs({ gap .. (commands[choice] or by_number), by_number }) do
      if vim.fn.strdisplaywidth(lines[i + 1] .. hint) < width then -- half a command would be another command
        api.nvim_buf_set_extmark(buf, namespace, i, 0, { virt_text = { { hint, 'PatchPalMuted' } } })
        break
      end
    end
  end
  return buf
end

---Shows the dialog inside the chat, or without one in a corner away from the cursor.
---@param project patchpal.Project
function M.show(project)
  local dialog = project.dialog
  if not dialog then
    return
  end
  -- A user who is choosing stays on their choice.
  local cursor = dialog.win == api.nvim_get_current_win() and api.nvim_win_get_cursor(0)
  pcall(api.nvim_win_close, dialog.win or -1, true)
  local transcript = chat.window(project)
  local width = transcript and api.nvim_win_get_width(transcript) or math.max(math.min(vim.o.columns - 2, 76), 1)
  local buf = new_buffer(project, dialog, width)
  local above = vim.fn.win_screenpos(0)[1] + vim.fn.winline() - 2
  local below = vim.o.lines - vim.o.cmdheight - above - 2
  local low = above > below
  local height = transcript and api.nvim_win_get_height(transcript) or math.max(above, below)
  local room = math.max(transcript and math.min(height - 4, math.max(math.floor(height * 0.7), 16)) or height - 2, 1)
  dialog.win = ui.window(buf, transcript and { split = 'below', win = transcript, height = 1 } or {
    relative = 'editor',
    anchor = low and 'NE' or 'SE',
    row = low and 0 or vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = width,
    height = 1,
    border = 'rounded',
    title = ' PatchPal ',
    focusable = false,
    mouse = true,
  })
  if not dialog.win then
    return pcall(api.nvim_buf_delete, buf, {})
  end
  local needed = api.nvim_win_text_height(dialog.win, { end_row = math.min(api.nvim_buf_line_count(buf), 2 * room) - 1 }).all
  local footer = needed > room and ' ↓ More: scroll after :PatchPal answer ' or ' Or pick after :PatchPal answer '
  api.nvim_win_set_height(dialog.win, math.min(needed, room))
  api.nvim_win_set_cursor(dialog.win, cursor or { 2, 2 })
  if cursor then
    api.nvim_set_current_win(dialog.win)
  end
  vim.wo[dialog.win][0].cursorline = cursor ~= false
  if transcript then
    vim.wo[dialog.win][0].statusline, vim.wo[dialog.win][0].winfixheight = footer .. '%<', true
    chat.follow(project)
  else
    api.nvim_win_set_config(dialog.win, { footer = footer, footer_pos = 'right' })
  end
end

api.nvim_create_autocmd({ 'TabEnter', 'VimResized' }, {
  group = ui.group,
  callback = vim.schedule_wrap(function()
    vim.tbl_map(M.show, require('patchpal.project').all)
  end),
})

---Puts the cursor on the first choice.
---@param project patchpal.Project
function M.enter(project)
  local dialog = project.dialog
  if vim.fn.win_id2win(dialog.win or -1) == 0 then
    M.show(project)
  end
  if dialog.win then
    dialog.back = { win = api.nvim_get_current_win(), typing = vim.fn.mode() == 'i' }
    vim.cmd.stopinsert()
    api.nvim_set_current_win(dialog.win)
    vim.wo[dialog.win][0].cursorline = true
  end
end

---Shows the waiting dialog of the current conversation, or else the oldest, in place of the one that is shown.
---@param project patchpal.Project
function M.show_first(project)
  local first = vim.iter(project.dialogs):find(function(dialog)
    return dialog.session == project.session
  end) or project.dialogs[1]
  local shown = project.dialog
  if first == shown then
    return
  end
  project.dialog = first
  if shown then
    leave(shown)
    pcall(api.nvim_win_close, shown.win or -1, true)
    shown.win = nil
  end
  if first then
    M.show(project)
    ui.notice('Waiting for you: ' .. first.message, true)
  elseif vim.fn.mode() == 'n' then
    api.nvim_echo({ { '' } }, false, {}) -- clears the notice that it waits
  end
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
  end
end

---Asks whether to do something, in the way of the server's questions, which takes no key.
---@param project patchpal.Project
---@param message string
---@param yes string the title of the choice
---@param on_yes fun()
function M.confirm(project, message, yes, on_yes)
  M.withdraw(project)
  local choices = { yes, 'Cancel' }
  M.add(project, { id = OWN, kind = 'question', message = message, detail = '', covers = '', choices = choices, on_yes = on_yes }, project.session)
  M.show_first(project)
  chat.entitle(project)
end

---Drops the plugin's own question, once a yes would no longer mean what it asked.
---@param project patchpal.Project
function M.withdraw(project)
  if find(project, OWN) then
    M.remove(project, OWN)
    M.show_first(project)
    chat.entitle(project)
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
