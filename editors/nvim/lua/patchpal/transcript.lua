-- Writes a conversation into a buffer. It only appends, so a row stays what it is,
-- and the cost of an event does not grow with the conversation.
local api = vim.api
local ui = require('patchpal.ui')

-- Neovim takes longer to wrap a line the longer it is. Markdown reads the break as a space.
local MAX_LINE_BYTES = 2000
local LIVE_LINES, LIVE_BYTES = 6, 16 * 1024

local namespace = api.nvim_create_namespace('patchpal.transcript')

---@class patchpal.Call
---@field row integer
---@field title string
---@field text string its output so far, or its result
---@field state 'running'|'done'|'failed'|'thought'
---@field mark? integer

---The buffer's last line stays empty: a window whose cursor is there follows the stream.
---@class patchpal.Transcript
---@field buf integer
---@field calls table<string, patchpal.Call> those that run, by id
---@field rows table<integer, patchpal.Call>
---@field prompts table<integer, patchpal.Event> by row: those that can be rewound to
---@field last? string the kind of the last block
---@field attempt? { row: integer, last?: string } where the text of this request began
---@field thought? patchpal.Call
---@field begun? integer its row
---@field todos? table[]
local Transcript = {}
Transcript.__index = Transcript

local looks = {
  running = { '● ', 'PatchPalWaiting' },
  done = { '✓ ', 'PatchPalDone' },
  failed = { '✗ ', 'PatchPalFailed' },
  thought = { '· ', 'PatchPalMuted' },
}

---@param buf integer
---@return patchpal.Transcript
function Transcript.new(buf)
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  return setmetatable({ buf = buf, calls = {}, rows = {}, prompts = {} }, Transcript)
end

function Transcript:size()
  return api.nvim_buf_line_count(self.buf) - 1
end

---Begins a block, and returns its row.
function Transcript:block(kind, lines, group)
  if self.last == 'text' or self.last == 'user' then
    -- A code block that was cut off would swallow all that follows.
    local fence
    for _, line in ipairs(api.nvim_buf_get_lines(self.buf, self.begun, -1, true)) do
      local found = line:match('^%s*(```+)')
      fence = found and not fence and found or not (found and #found >= #fence) and fence or nil
    end
    api.nvim_buf_set_lines(self.buf, -2, -2, true, { fence })
  end
  if self.last and (kind ~= 'call' or self.last ~= 'call') and vim.fn.getbufoneline(self.buf, self:size()) ~= '' then
    api.nvim_buf_set_lines(self.buf, -2, -2, true, { '' })
  end
  self.last, self.begun = kind, self:size()
  api.nvim_buf_set_lines(self.buf, -2, -2, true, lines)
  if group then
    api.nvim_buf_set_extmark(self.buf, namespace, self.begun, 0, { end_row = self:size(), hl_group = group })
  end
  return self.begun
end

---@param call patchpal.Call
function Transcript:show(call)
  local icon, group = unpack(looks[call.state])
  local old, line = vim.fn.getbufoneline(self.buf, call.row + 1), icon .. call.title:gsub('%c', ' ')
  if old ~= line then
    api.nvim_buf_clear_namespace(self.buf, namespace, call.row, call.row + 1)
    api.nvim_buf_set_text(self.buf, call.row, 0, call.row, #old, { line })
    api.nvim_buf_set_extmark(self.buf, namespace, call.row, #icon, { end_col = #line, hl_group = 'PatchPalMuted' })
    call.mark = nil
  end
  local lines, below = {}, {}
  if call.state == 'failed' and vim.startswith(call.text, 'Error') then
    lines = { call.text:match('[^\n]+') }
  elseif (call.state == 'running' or call.state == 'failed') and call.text ~= '' then
    lines = vim.iter(ui.lines(call.text:sub(-2000))):rev():take(LIVE_LINES):rev():totable()
  end
  for i, text in ipairs(lines) do
    below[i] = { { '  │ ' .. text:gsub('%c', ' '), 'PatchPalMuted' } }
  end
  local mark = { id = call.mark, end_col = #icon, hl_group = group, virt_lines = below }
  call.mark = api.nvim_buf_set_extmark(self.buf, namespace, call.row, 0, mark)
end

function Transcript:begin_call(state, title)
  local call = { row = self:block('call', { ' ' }), state = state, title = title, text = '' }
  self.rows[call.row] = call
  self:show(call)
  return call
end

-- The list is pinned to the last line, and so stays in view.
function Transcript:show_todos()
  local marks = { pending = { '○ ', 'Normal' }, in_progress = looks.running, completed = looks.done }
  local lines, list = {}, api.nvim_create_namespace('patchpal.todos')
  for i, todo in ipairs(self.todos or {}) do
    lines[1] = { { '' } }
    lines[i + 1] = { marks[todo.status], { todo.content:gsub('%c', ' '), todo.status == 'completed' and 'PatchPalMuted' or 'Normal' } }
  end
  api.nvim_buf_set_extmark(self.buf, list, self:size(), 0, { id = 1, virt_lines = lines, virt_lines_above = true })
end

function Transcript:cut(row, last)
  api.nvim_buf_clear_namespace(self.buf, namespace, row, -1)
  for dropped = row, self:size() do
    self.rows[dropped], self.prompts[dropped] = nil, nil
  end
  api.nvim_buf_set_lines(self.buf, row, -2, true, {})
  self.last, self.begun = last and 'cut', row
end

---@type table<string, fun(self: patchpal.Transcript, event: patchpal.Event)>
local on = {}

function on.session(self)
  self:cut(0)
  self.calls, self.todos = {}, nil
end

function on.user(self, event)
  local lines = ui.lines(event.text or '')
  lines[1] = '❯ ' .. lines[1]
  self.prompts[self:block('user', lines, 'PatchPalUser')] = event.turn and event
  local unfinished = vim.iter(self.todos or {}):any(function(todo)
    return todo.status ~= 'completed'
  end)
  self.todos = unfinished and self.todos or nil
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
end

function on.reasoning(self, event)
  self.thought = self.thought or self:begin_call('thought', 'Thinking')
  self.thought.text = self.thought.text .. (event.text or '')
end

function on.restart(self)
  if self.attempt then
    self:cut(self.attempt.row, self.attempt.last)
  end
end

function on.call(self, event)
  local title = (event.agent and event.agent .. ': ' or '') .. (event.title or event.name)
  self.calls[event.id] = self.calls[event.id] or self:begin_call('running', title)
  self.calls[event.id].title = title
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
    local text = (event.text or '') .. (event.diff and '\n\n' .. event.diff or '')
    call.text, call.state, self.calls[event.id] = text, event.failed and 'failed' or 'done', nil
    self:show(call)
  end
end

function on.todos(self, event)
  self.todos = event.todos
end

function on.notice(self, event)
  self:block('notice', ui.lines(event.text), event.failed and 'PatchPalWaiting' or 'PatchPalMuted')
end

on['end'] = function(self, event)
  for id, call in pairs(self.calls) do
    on.result(self, { id = id, text = call.text, failed = true })
  end
  if event.stop ~= 'done' then
    self:block('notice', ui.lines(event.error or 'Cancelled.'), event.error and 'PatchPalFailed' or 'PatchPalMuted')
  end
end

---@param event patchpal.Event
function Transcript:add(event)
  local streams = event.type == 'text' or event.type == 'reasoning'
  -- Of a subagent only the calls are shown: its answer is the result of its task.
  if not on[event.type] or event.agent and not event.id and event.type ~= 'notice' then
    return
  end
  local following = vim.tbl_filter(function(win)
    return api.nvim_win_get_cursor(win)[1] > self:size()
  end, vim.fn.win_findbuf(self.buf))
  if streams then
    self.attempt = self.attempt or { row = self:size(), last = self.last }
  end
  vim.bo[self.buf].modifiable = true
  on[event.type](self, event)
  vim.bo[self.buf].modifiable = false
  if not streams then
    self.attempt, self.thought = nil, nil
  end
  self:show_todos()
  for _, win in ipairs(following) do
    self:follow(win)
  end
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
  api.nvim_win_call(win, function()
    local hidden = math.max(used - room, 0) -- screen lines of the first row that is shown
    local wrapped = api.nvim_win_text_height(win, { start_row = top, start_vcol = 0, end_row = top }).all
    local partly = hidden < wrapped and wrapped > room / 2
    vim.fn.winrestview({
      topline = math.min(top + ((hidden == 0 or partly) and 1 or 2), size + 1),
      topfill = 0,
      skipcol = partly and hidden * api.nvim_win_get_width(win) or 0,
    })
  end)
end

return Transcript
