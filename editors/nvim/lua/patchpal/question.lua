-- The window of the dialog that waits. It takes no focus and no key until the user goes to it.
local api = vim.api
local chat = require('patchpal.chat')
local ui = require('patchpal.ui')
local M = {}

local MAX_FILES = 6
local namespace = api.nvim_create_namespace('patchpal.question')

local commands = {
  ['Allow'] = ':PatchPal allow',
  ['Allow for session'] = ':PatchPal allow session',
  ['Always allow'] = ':PatchPal allow always',
  ['Deny'] = ':PatchPal deny [reason]',
}

---@class patchpal.Choice
---@field title string
---@field hints string[] commands that pick it, the best first
---@field run fun()

---Takes the user back to where they came from, if they are in the window.
---@param dialog patchpal.Dialog
local function leave(dialog)
  if dialog.win == api.nvim_get_current_win() then
    local back = dialog.back and api.nvim_win_is_valid(dialog.back.win) and dialog.back or { win = ui.code_window() }
    api.nvim_set_current_win(back.win or 0)
    if back.typing then
      vim.cmd.startinsert({ bang = true })
    end
  end
end

---@param dialog patchpal.Dialog
---@return string question
---@return string detail what it is about, which the question does not repeat
local function wording(dialog)
  if #dialog.files == 1 then -- the message names the file
    return dialog.message, (dialog.detail:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', ''))
  elseif dialog.kind == 'question' and vim.startswith(dialog.detail, dialog.heading:match('^[^⏎…]*'):sub(1, 20)) then
    return dialog.detail, ''
  end
  return dialog.heading, dialog.detail ~= dialog.heading and dialog.detail or ''
end

---@param project patchpal.Project
---@param dialog patchpal.Dialog
---@return patchpal.Choice[]
local function choices_of(project, dialog)
  local dialogs, choices = require('patchpal.dialog'), {}
  local function add(title, hints, run, ...)
    local arguments = { ... }
    choices[#choices + 1] = {
      title = title,
      hints = hints,
      run = function()
        run(unpack(arguments))
      end,
    }
  end
  for i, title in ipairs(dialog.choices) do
    local by_number = ':PatchPal answer ' .. i
    add(title, { commands[title] or by_number, by_number }, dialogs.answer, project, dialog, title)
  end
  if dialog.freeText then
    add(dialogs.ANOTHER, { dialog.elsewhere and ':PatchPal answer TEXT' or ':PatchPal TEXT' }, dialogs.ask_for_text, dialog)
  end
  if dialog.elsewhere then
    add('Open that conversation', {}, require('patchpal.conversation').open, project, dialog.session)
    add('Stop that conversation', {}, project.command, project, 'cancel', { session = dialog.session })
  end
  return choices
end

---Returns the start of a text, to about so many screen lines, and whether that is all of it.
---@param text string
---@return string[], boolean
local function head(text, rows, width)
  local lines = {}
  for line in vim.gsplit(text:gsub('\n+$', ''), '\r?\n') do
    local needed = math.max(math.ceil(vim.fn.strdisplaywidth(line) / width), 1)
    if needed > rows then
      lines[#lines + 1] = rows > 0 and vim.fn.strcharpart(line, 0, rows * width - 1) .. '…' or nil
      return lines, false
    end
    lines[#lines + 1], rows = line, rows - needed
  end
  return lines, true
end

---@param dialog patchpal.Dialog
---@return patchpal.Chunk[][] lines that name its files, if it has several. One with a warning is never left out
local function file_lines(dialog)
  local lines = {}
  for i, file in ipairs(dialog.files[2] and dialog.files or {}) do
    if i <= MAX_FILES or file.notes then
      lines[#lines + 1] = require('patchpal.files').describe(file, '  ')
      table.insert(lines[#lines], file.notes and { ' (' .. table.concat(file.notes, ', ') .. ')', 'PatchPalWaiting' } or { '' })
    end
  end
  local rest = dialog.files[2] and #dialog.files - #lines or 0
  lines[#lines + 1] = rest > 0 and { { '  and ' .. ui.plural(rest, 'more file'), 'PatchPalMuted' } } or nil
  return lines
end

---Writes the diff or the command, cut to so many screen lines, and below it the question and its choices.
---@param dialog patchpal.Dialog
---@param choices patchpal.Choice[]
local function fill(buf, dialog, choices, rows, width)
  local question, detail = wording(dialog)
  local lines = { dialog.elsewhere and { { 'From another conversation: ' .. dialog.elsewhere, 'PatchPalUser' } } or nil }
  local function add(texts, group)
    for _, text in ipairs(texts) do
      lines[#lines + 1] = { { text:gsub('\t', '    '), group } }
    end
  end
  if detail ~= '' then
    local start, whole = head(detail, rows, width)
    if not whole and dialog.kind == 'edit' then -- the little room goes to the lines that change
      start = head(('\n' .. detail):gsub('\n%-%-%- [^\n]*(\n%+%+%+ [^\n]*\n@@)', '%1'):gsub('\n[ @][^\n]*', ''):sub(2), rows, width)
    end
    add(start, dialog.kind == 'command' and 'PatchPalCommand' or nil)
    add({ not whole and '… there is more: :PatchPal show' or nil }, 'PatchPalFailed')
  end
  vim.list_extend(lines, file_lines(dialog))
  add(ui.lines(question), 'PatchPalWaiting')
  dialog.first_choice = #lines + 1
  for _, choice in ipairs(choices) do
    add({ '  ' .. choice.title })
  end
  add({ dialog.covers ~= '' and 'Remembering covers ' .. dialog.covers .. '.' or nil }, 'PatchPalMuted')

  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, 0, -1, true, vim.fn['repeat']({ '' }, #lines))
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for i, chunks in ipairs(lines) do
    ui.write(buf, namespace, i - 1, chunks)
  end
  vim.bo[buf].modifiable = false
  local column = math.min(#'Allow for session', width - #commands.Deny - 4)
  for i, choice in ipairs(choices) do
    local gap = (' '):rep(column - vim.fn.strdisplaywidth(choice.title))
    for _, hint in ipairs(choice.hints) do
      if vim.fn.strdisplaywidth('  ' .. choice.title .. gap .. hint) < width then -- half a command would be another command
        api.nvim_buf_set_extmark(buf, namespace, dialog.first_choice + i - 2, 0, { virt_text = { { gap .. hint, 'PatchPalMuted' } } })
        break
      end
    end
  end
end

---Shows the whole diff or command of the dialog.
---@param project patchpal.Project
function M.show_whole(project)
  local dialog = project.dialog
  local text = dialog.detail ~= '' and dialog.detail or dialog.message
  require('patchpal.look').at_text(project, { title = dialog.heading, text = text, syntax = dialog.kind == 'edit' and 'diff' or nil })
end

---@param project patchpal.Project
---@param choices patchpal.Choice[]
local function new_buffer(project, choices)
  local dialog = project.dialog
  local function back()
    leave(dialog)
  end
  local function choose()
    local choice = choices[vim.fn.line('.') - dialog.first_choice + 1]
    if not choice then
      return M.show_whole(project)
    end
    leave(dialog)
    choice.run()
  end
  local buf = ui.scratch(project, 'patchpal-dialog', { ['<CR>'] = choose, q = back, ['<Esc>'] = back }, {})
  vim.bo[buf].syntax = dialog.kind == 'edit' and 'diff' or ''
  return buf
end

---@param transcript? integer the chat's window
---@return vim.api.keyset.win_config # inside the chat, or without one in a corner away from the cursor
---@return integer room in lines
local function placement(transcript)
  if transcript then
    local height = api.nvim_win_get_height(transcript)
    return { split = 'below', win = transcript, height = 1 }, math.min(height - 4, math.max(math.floor(height * 0.7), 16))
  end
  local above = vim.fn.win_screenpos(0)[1] + vim.fn.winline() - 2
  local below = vim.o.lines - vim.o.cmdheight - above - 2
  return {
    relative = 'editor',
    anchor = above > below and 'NE' or 'SE',
    row = above > below and 0 or vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.max(math.min(vim.o.columns - 2, 76), 1),
    height = 1,
    border = 'rounded',
    title = ' PatchPal ',
    footer = ' Or pick after :PatchPal answer ',
    footer_pos = 'right',
    focusable = false,
    mouse = true,
  }, math.max(above, below) - 2
end

---@param project patchpal.Project
function M.show(project)
  local dialog = project.dialog
  if not dialog then
    return
  end
  -- A user who is choosing stays on their choice.
  local chosen = dialog.win == api.nvim_get_current_win() and vim.fn.line('.') - dialog.first_choice
  pcall(api.nvim_win_close, dialog.win or -1, true)
  local choices, transcript = choices_of(project, dialog), chat.window(project)
  local buf, config, room = new_buffer(project, choices), placement(transcript)
  dialog.win = ui.window(buf, config)
  if not dialog.win then
    return pcall(api.nvim_buf_delete, buf, {})
  end
  local rows, needed = room
  repeat -- the choices must be in view
    fill(buf, dialog, choices, math.max(rows, 1), api.nvim_win_get_width(dialog.win))
    needed = api.nvim_win_text_height(dialog.win, {}).all
    rows = rows - math.max(needed - room, 0)
  until needed <= room or rows < -room
  api.nvim_win_set_height(dialog.win, math.max(math.min(needed, room), 1))
  api.nvim_win_set_cursor(dialog.win, { math.max(dialog.first_choice + (chosen or 0), 1), 2 })
  api.nvim_win_call(dialog.win, function()
    vim.fn.winrestview({ topline = 1 })
  end)
  if chosen then
    api.nvim_set_current_win(dialog.win)
  end
  vim.wo[dialog.win][0].cursorline = chosen ~= false
  if transcript then
    vim.wo[dialog.win][0].statusline, vim.wo[dialog.win][0].winfixheight = ' Or pick after :PatchPal answer%<', true
    chat.follow(project)
  end
end

---@param dialog patchpal.Dialog
function M.hide(dialog)
  leave(dialog)
  pcall(api.nvim_win_close, dialog.win or -1, true)
  dialog.win = nil
end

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

api.nvim_create_autocmd({ 'TabEnter', 'VimResized' }, {
  group = ui.group,
  callback = vim.schedule_wrap(function()
    vim.tbl_map(M.show, require('patchpal.project').all)
  end),
})

return M
