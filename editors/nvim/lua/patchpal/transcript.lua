-- Writes a conversation into a buffer. It only appends, so a row stays what it is,
-- and the cost of an event does not grow with the conversation.
local api = vim.api
local Markdown = require('patchpal.markdown')
local calls = require('patchpal.call')
local files = require('patchpal.files')
local ui = require('patchpal.ui')

-- Neovim takes longer to wrap a line the longer it is. Markdown reads the break as a space.
local MAX_LINE_BYTES = 2000
local LIVE_BYTES = 16 * 1024
-- A longer prompt, or list of files, is folded.
local PROMPT_LINES, PROMPT_CHARACTERS, MAX_FILES = 8, 600, 12

local namespace = api.nvim_create_namespace('patchpal.transcript')

---What a row stands for.
---@class patchpal.Row
---@field call? patchpal.Call
---@field prompt? patchpal.Event one that can be rewound to
---@field folded? { title: string, text: string } all of a text that is shown in part
---@field file? patchpal.File
---@field retry? true

---The buffer's last line stays empty: a window whose cursor is there follows the stream.
---@class patchpal.Transcript
---@field buf integer
---@field markdown patchpal.Markdown
---@field rows table<integer, patchpal.Row>
---@field calls table<string, patchpal.Call> those that run, by id
---@field jobs table<string, patchpal.Call> those whose command runs on in the background, by the job's id
---@field notices table<string, integer> the rows of those that have an id
---@field last? string the kind of the last block
---@field attempt? { row: integer, last?: string } where the text of this request began
---@field thought? patchpal.Call
---@field retry? integer the row that offers a retry
---@field is_command? boolean the last prompt was one such as /undo, which a retry would not repeat
local Transcript = {}
Transcript.__index = Transcript

---@param buf integer
---@param root string
---@return patchpal.Transcript
function Transcript.new(buf, root)
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  return setmetatable({ buf = buf, markdown = Markdown.new(buf, root), rows = {}, calls = {}, jobs = {}, notices = {} }, Transcript)
end

function Transcript:size()
  return api.nvim_buf_line_count(self.buf) - 1
end

---@param lines string[]
---@return integer row of the first
function Transcript:append(lines)
  local row = self:size()
  api.nvim_buf_set_lines(self.buf, -2, -2, true, lines)
  return row
end

---@param chunks patchpal.Chunk[]
---@param meaning? patchpal.Row
---@return integer row
function Transcript:append_coloured(chunks, meaning)
  local row = self:append({ '' })
  ui.write(self.buf, namespace, row, chunks)
  self.rows[row] = meaning
  return row
end

-- A code block that was cut off would swallow all that follows.
function Transcript:close_fence()
  local open = self.markdown:open_block()
  if open then
    self.markdown:add(self:append({ open.indent .. open.fence }), open.fence)
  end
end

function Transcript:end_text()
  if self.last == 'text' then
    self.markdown:add(self:size() - 1, vim.fn.getbufoneline(self.buf, self:size()))
    self:close_fence()
    self.last = 'ended'
  end
end

---Begins a block, and returns its row.
---@param kind string
---@param lines string[]
---@param group? string
function Transcript:block(kind, lines, group)
  self:end_text()
  if self.last and (kind ~= 'call' or self.last ~= 'call') and vim.fn.getbufoneline(self.buf, self:size()) ~= '' then
    self:append({ '' })
  end
  self.last = kind
  local row = self:append(lines)
  if group then
    api.nvim_buf_set_extmark(self.buf, namespace, row, 0, { end_row = row + #lines - 1, end_col = #lines[#lines], hl_group = group })
    for i, line in ipairs(lines) do
      self.markdown:add(row + i - 1, line)
    end
    self:close_fence()
  end
  return row
end

---@param call patchpal.Call
function Transcript:show(call)
  calls.draw(self.buf, namespace, call)
end

function Transcript:begin_call(state, title)
  local call = { row = self:block('call', { ' ' }), state = state, title = title, text = '' }
  self.rows[call.row] = { call = call }
  self:show(call)
  return call
end

function Transcript:cut(row, last)
  api.nvim_buf_clear_namespace(self.buf, namespace, row, -1)
  self.markdown:cut(row)
  for dropped = row, self:size() do
    self.rows[dropped] = nil
  end
  api.nvim_buf_set_lines(self.buf, row, -2, true, {})
  self.last = last and 'ended'
end

-- Only the last turn can be retried.
function Transcript:withdraw_retry()
  if self.retry and self.retry == self:size() - 1 then
    self:cut(self.retry, self.last)
  elseif self.retry then
    ui.write(self.buf, namespace, self.retry, {})
    self.rows[self.retry] = nil
  end
  self.retry = nil
end

---@type table<string, fun(self: patchpal.Transcript, event: patchpal.Event)>
local on = {}

function on.session(self)
  self:cut(0)
  self.calls, self.jobs, self.notices, self.retry = {}, {}, {}, nil
end

function on.start(self)
  self:withdraw_retry()
end

function on.user(self, event)
  self:withdraw_retry()
  self.is_command = not event.turn and vim.startswith(event.text or '', '/')
  local whole = table.concat(ui.lines(event.text or ''), '\n')
  local lines = vim.list_slice(ui.lines(vim.fn.strcharpart(whole:gsub('%z', ' '), 0, PROMPT_CHARACTERS)), 1, PROMPT_LINES)
  local folded = #table.concat(lines, '\n') < #whole
  lines[1] = '❯ ' .. lines[1]
  self.rows[self:block('user', lines, 'PatchPalUser')] = { prompt = event.turn and event }
  if folded then
    self:append_coloured({ { '  … Enter here shows the rest', 'PatchPalMuted' } }, { folded = { title = 'Your prompt', text = whole } })
  end
  local attached = { event.focus and event.focus:find(':%d+%-%d+$') and event.focus or nil } -- a selection, and not only a file
  attached[#attached + 1] = event.images and ui.plural(#event.images, 'image')
  if attached[1] then
    self:append_coloured({ { '  With ' .. table.concat(attached, ' and '), 'PatchPalMuted' } })
  end
end

function on.text(self, event)
  local text = event.text or ''
  if self.last ~= 'text' then
    text = text:gsub('^%s*\n', '')
    if not text:find('%S') then
      return
    end
    self:block('text', { '' })
  end
  local row, lines = self:size() - 1, {}
  local tail = vim.fn.getbufoneline(self.buf, row + 1)
  for line in vim.gsplit(tail .. text:gsub('[\r%z]', ''), '\n', { plain = true }) do
    local from = 1
    while line:find(' ', from + MAX_LINE_BYTES, true) do
      local space = line:find(' ', from + MAX_LINE_BYTES, true)
      lines[#lines + 1], from = line:sub(from, space - 1), space + 1
    end
    lines[#lines + 1] = line:sub(from)
  end
  api.nvim_buf_set_lines(self.buf, row, row + 1, true, lines)
  for i = 1, #lines - 1 do
    self.markdown:add(row + i - 1, lines[i])
  end
end

function on.reasoning(self, event)
  self.thought = self.thought or self:begin_call('thought', 'Thinking')
  self.thought.text = self.thought.text .. (event.text or '')
end

function on.restart(self)
  if self.attempt then
    self:cut(self.attempt.row, self.attempt.last)
  end
  self.attempt, self.thought = nil, nil
end

function on.call(self, event)
  local title = (event.agent and event.agent .. ': ' or '') .. (event.title or event.name)
  self.calls[event.id] = self.calls[event.id] or self:begin_call('running', title)
  self.calls[event.id].title, self.calls[event.id].name = title, event.name
  self:show(self.calls[event.id])
end

function on.output(self, event)
  local call = self.calls[event.id]
  if call then
    call.text = (call.text .. (event.text or '')):sub(-LIVE_BYTES)
    self:show(call)
  end
end

function on.result(self, event)
  local call = self.calls[event.id]
  if call then
    call.text, call.diff, call.reason, self.calls[event.id] = event.text or '', event.diff, event.reason, nil
    call.state = event.denied and 'denied' or event.failed and 'failed' or 'done'
    self:show(call)
  end
  if event.job then
    self.jobs[event.job] = call
  end
end

function on.jobs(self, event)
  for id, call in pairs(self.jobs) do
    local runs = vim.iter(event.jobs or {}):any(function(job)
      return job.id == id
    end)
    call.state, self.jobs[id] = runs and 'background' or 'done', runs and call or nil
    self:show(call)
  end
end

function on.notice(self, event)
  local group = event.failed and 'PatchPalWaiting' or 'PatchPalMuted'
  if event.id then
    self.notices[event.id] = self.notices[event.id] or self:block('notice', { ' ' })
    ui.write(self.buf, namespace, self.notices[event.id], { { event.text, group } })
  else
    self:block('notice', ui.lines(event.text), group)
  end
end

---@param changed patchpal.File[]
function Transcript:show_files(changed, more)
  self:block('files', { 'Changed ' .. ui.plural(#changed + more, 'file') .. ':' }, 'PatchPalMuted')
  for i = 1, math.min(#changed, MAX_FILES) do
    self:append_coloured(files.describe(changed[i], '  '), { file = changed[i] })
  end
  if #changed > MAX_FILES then
    local all = { title = 'Changed files', text = table.concat(vim.tbl_map(files.text, changed), '\n') }
    self:append_coloured({ { '  … Enter here shows the rest', 'PatchPalMuted' } }, { folded = all })
  end
end

on['end'] = function(self, event)
  self:end_text()
  for id, call in pairs(self.calls) do
    on.result(self, { id = id, text = call.text, failed = true })
  end
  if event.files then
    self:show_files(event.files, event.more or 0)
  end
  if event.stop ~= 'done' then
    self:block('notice', ui.lines(ui.capitalise(event.error or 'Cancelled.')), event.error and 'PatchPalFailed' or 'PatchPalMuted')
  end
  if event.error and not self.is_command then
    self.retry = self:append_coloured({ { '↻ Retry', 'PatchPalUser' }, { ' Enter here, or :PatchPal retry', 'PatchPalMuted' } }, { retry = true })
  end
end

---@param event patchpal.Event
function Transcript:add(event)
  local streams = event.type == 'text' or event.type == 'reasoning'
  -- Of a subagent only the calls are shown: its answer is the result of its task.
  if not on[event.type] or event.agent and not event.id and event.type ~= 'notice' then
    return
  end
  if streams then
    self.attempt = self.attempt or { row = self:size(), last = self.last }
  elseif event.type ~= 'restart' and event.type ~= 'jobs' then
    self.attempt, self.thought = nil, nil
  end
  vim.bo[self.buf].modifiable = true
  on[event.type](self, event)
  vim.bo[self.buf].modifiable = false
end

---Scrolls a window to the end, where it follows the stream.
---@param win integer
function Transcript:follow(win)
  local size, room = self:size(), api.nvim_win_get_height(win) - 1 -- for the winbar
  api.nvim_win_set_cursor(win, { size + 1, 0 })
  -- Neovim's own scrolling would centre the cursor, and overlook virtual lines.
  local top, used = size + 1, 0
  while top > 0 and used <= room do
    top = top - 1
    used = used + api.nvim_win_text_height(win, { start_row = top, end_row = top }).all
  end
  local function measure(row) -- the screen lines of its text, and the virtual ones above that
    local height = api.nvim_win_text_height(win, { start_row = row, end_row = row })
    return height.all - height.fill, height.fill
  end
  local hidden, wrapped, above = math.max(used - room, 0), measure(top) -- hidden is in screen lines of that first row
  local view = { topline = top + 1, topfill = math.max(above - hidden, 0), skipcol = 0 }
  if hidden > above and hidden - above < wrapped and wrapped > room / 2 then
    view.skipcol = (hidden - above) * api.nvim_win_get_width(win)
  elseif hidden > above and top < size then
    view.topline, view.topfill = top + 2, select(2, measure(top + 1))
  end
  api.nvim_win_call(win, function()
    vim.fn.winrestview(view)
  end)
end

return Transcript
