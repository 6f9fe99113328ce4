-- Draws a tool call in the transcript: one line, and below it a glimpse of its output or its diff.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

local OUTPUT_LINES, DIFF_LINES = 6, 10

---@class patchpal.Call
---@field row integer
---@field name? string the tool's
---@field title string
---@field text string its output so far, or its result
---@field state 'running'|'done'|'failed'|'denied'|'background'|'thought'
---@field diff? string
---@field reason? string the user's, for a denial
---@field mark? integer

local looks = {
  running = { '● ', 'PatchPalWaiting' },
  background = { '● ', 'PatchPalWaiting' },
  done = { '✓ ', 'PatchPalDone' },
  failed = { '✗ ', 'PatchPalFailed' },
  denied = { '⊘ ', 'PatchPalWaiting' },
  thought = { '· ', 'PatchPalMuted' },
}

---@param diff string
---@return patchpal.Chunk[] # its first changed lines
local function glimpse_of_diff(diff)
  local shown, count, in_hunk = {}, 0, false
  for line in diff:gsub('\n%-%-%- [^\n]*\n%+%+%+ [^\n]*\n@@', '\n@@'):gmatch('[^\n]+') do
    in_hunk = in_hunk or vim.startswith(line, '@@')
    if in_hunk and line:find('^[+-]') then
      count = count + 1
      shown[count] = count <= DIFF_LINES and { line, line:find('^+') and 'PatchPalPlus' or 'PatchPalMinus' } or nil
    end
  end
  shown[#shown + 1] = count > #shown and { '… ' .. ui.plural(count - #shown, 'more line'), 'PatchPalMuted' } or nil
  return shown
end

---@param call patchpal.Call
---@return patchpal.Chunk[] # one for each line
local function glimpse(call)
  if call.state == 'denied' then
    return { { 'You denied this' .. (call.reason and ': ' .. call.reason or '.'), 'PatchPalWaiting' } }
  elseif call.state == 'background' then
    return { { 'Running in the background', 'PatchPalMuted' } }
  elseif call.state == 'failed' and vim.startswith(call.text, 'Error') then
    return { { call.text:match('[^\n]+'), 'PatchPalMuted' } }
  elseif call.diff then
    return glimpse_of_diff(call.diff)
  elseif call.state ~= 'running' and call.state ~= 'failed' or call.text == '' then
    return {}
  end
  return vim.iter(ui.lines(call.text:sub(-2000))):rev():take(OUTPUT_LINES):rev():map(function(line)
    return { line, 'PatchPalMuted' }
  end):totable()
end

---@param buf integer must be modifiable
---@param namespace integer
---@param call patchpal.Call
function M.draw(buf, namespace, call)
  local icon, title = looks[call.state], call.title:gsub('%c', ' ')
  if vim.fn.getbufoneline(buf, call.row + 1) ~= icon[1] .. title then
    ui.write(buf, namespace, call.row, { icon, { title, 'PatchPalMuted' } })
    call.mark = nil
  end
  local below = vim.tbl_map(function(line)
    return { { '  │ ', 'PatchPalMuted' }, { line[1]:gsub('\t', '  '):gsub('%c', ' '), line[2] } }
  end, glimpse(call))
  call.mark = api.nvim_buf_set_extmark(buf, namespace, call.row, 0, { id = call.mark, virt_lines = below })
end

return M
