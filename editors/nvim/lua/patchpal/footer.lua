-- What stays in view below the transcript: the todo list, background commands, pending prompts and the time waited.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

-- After so many seconds of silence, the time that the model has taken is shown.
local PATIENCE = 3
local namespace = api.nvim_create_namespace('patchpal.footer')

local todo_marks = { pending = { '○ ' }, in_progress = { '● ', 'PatchPalWaiting' }, completed = { '✓ ', 'PatchPalDone' } }
local pending_labels = { steering = 'Pending', queued = 'Queued', unsent = 'Not sent' }

---@param project patchpal.Project
---@return integer? seconds for which the model has sent nothing, if that is all that the turn waits for
local function silence(project)
  local asks = project.dialog and project.dialog.session == project.session
  if project.status and project.status.busy and not asks and not next(project.transcript.calls) then
    return math.floor((vim.uv.now() - project.heard) / 1000)
  end
end

---@param project patchpal.Project
---@return boolean ticks whether it will change as time passes
function M.draw(project)
  local lines, state = { { { '' } } }, project.state
  local win = ui.showing(project.transcript.buf)
  local width = win and api.nvim_win_get_width(win) or vim.o.columns
  local function add(mark, text, group)
    lines[#lines + 1] = { mark, { ui.abridge(text, math.max(width - vim.fn.strchars(mark[1]), 2)), group } }
  end
  for _, todo in ipairs(state.todos or {}) do
    add(todo_marks[todo.status], todo.content, todo.status == 'completed' and 'PatchPalMuted' or nil)
  end
  for _, job in ipairs(state.jobs or {}) do
    add({ '● Running: ', 'PatchPalWaiting' }, job.command)
  end
  if state.jobs then
    add({ '  ' }, ':PatchPal jobs stops one', 'PatchPalMuted')
  end
  for _, prompt in ipairs(state.pending or {}) do
    add({ '❯ ' .. pending_labels[prompt.state] .. ': ', 'PatchPalWaiting' }, prompt.text)
  end
  if state.pending then
    add({ '  ' }, ':PatchPal pending edits or removes one', 'PatchPalMuted')
  end
  local waited = silence(project)
  if waited and waited >= PATIENCE then
    add({ '● ', 'PatchPalWaiting' }, ('Waiting for the model: %d s'):format(waited), 'PatchPalMuted')
  end
  local transcript = project.transcript
  api.nvim_buf_set_extmark(transcript.buf, namespace, transcript:size(), 0, { id = 1, virt_lines = lines[2] and lines, virt_lines_above = true })
  return waited ~= nil
end

return M
