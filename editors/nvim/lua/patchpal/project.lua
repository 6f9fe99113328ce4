-- One server for each project: which buffers it sees, and how commands reach it.
local api = vim.api
local config = require('patchpal.config')
local disk = require('patchpal.disk')
local roots = require('patchpal.root')
local ui = require('patchpal.ui')

-- Syncing a larger file slows typing, so that waits until the agent needs its buffer.
local MAX_ADOPTED_BYTES = 5 * 1024 * 1024

---@class patchpal.Project
---@field root string
---@field client? vim.lsp.Client set once it is initialised
---@field starting? boolean
---@field stopped? boolean by the user or by crashes, so only a command starts it again
---@field queue function[] commands that wait for the start
---@field crashes integer[] their times
---@field session? string
---@field status? { session: string, busy: boolean, model: string, mode: string, usage: table }
---@field events patchpal.Event[] those of the conversation, to draw it from
---@field state { todos?: patchpal.Todo[], pending?: patchpal.Pending[], jobs?: patchpal.Job[] } its lists, each nil when empty
---@field heard integer when its last event came, by vim.uv.now()
---@field ticking? boolean a timer will redraw the time waited
---@field changed table<string, boolean> by conversation: whether its last turn changed a file
---@field quick_edits table<patchpal.QuickEdit, true> those that have not ended
---@field reveal? boolean the chat opens when this turn first speaks
---@field transcript? patchpal.Transcript
---@field input? integer the chat's input buffer
---@field unsent? string the chat's last prompt, until the server has taken it
---@field selection? patchpal.Focus goes with the chat's next prompt
---@field dialogs patchpal.Dialog[] all that wait, at most one for each conversation
---@field dialog? patchpal.Dialog the one of them that is shown
---@field hunks table<string, patchpal.Hunk[]> by URI
---@field drawn table<integer, [integer, integer][]> by buffer: the ranges of lines whose hunks are drawn
---@field changes patchpal.File[] the files that have pending changes
---@field changes_view? patchpal.ChangesView
---@field replaying? boolean the events that come are the conversation's past
---@field unnamed? integer the one buffer without a name that the server sees
local Project = {}
Project.__index = Project

local M = {}

---@type table<string, patchpal.Project>
M.all = {}

---@param buf? integer
---@return patchpal.Project
function M.of(buf)
  buf = buf or api.nvim_get_current_buf()
  local root = vim.b[buf].patchpal_root or roots.of(buf)
  if not M.all[root] then
    local conversation = { events = {}, state = {}, heard = 0, dialogs = {}, changed = {}, quick_edits = {} }
    local review = { hunks = {}, drawn = {}, changes = {} }
    M.all[root] = setmetatable(vim.tbl_extend('error', { root = root, queue = {}, crashes = {} }, conversation, review), Project)
  end
  return M.all[root]
end

---Is cheap enough for a status line.
---@return patchpal.Project?
function M.running()
  return M.all[vim.b.patchpal_root] or select(2, next(M.all))
end

---Shows a file's buffer to its project's server, and to any other that could read the file.
---@param buf integer
---@param needed? boolean the agent is about to work, so it must see unsaved text of any size
function M.adopt(buf, needed)
  if not api.nvim_buf_is_loaded(buf) or not roots.is_file(buf) then
    return
  end
  local own = M.of(buf)
  if not vim.b[buf].patchpal_root or vim.b[buf].patchpal_decoded then
    disk.note_decoding(buf)
  end
  vim.b[buf].patchpal_root = own.root
  if config.get().autostart and not own.stopped and not own.client and config.command() then
    own:start()
  end
  local small = api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf)) <= MAX_ADOPTED_BYTES
  for root, project in pairs(M.all) do
    local wanted = small or vim.bo[buf].modified and (needed or project.status and project.status.busy)
    if wanted and not vim.b[buf].patchpal_decoded and (project == own or vim.fs.relpath(root, api.nvim_buf_get_name(buf))) then
      project:attach(buf)
    end
  end
end

---Adopts the buffers that were read a moment ago, and those with unsaved text.
function M.gather()
  for _, buf in ipairs(api.nvim_list_bufs()) do
    if not vim.b[buf].patchpal_root or vim.bo[buf].modified then
      M.adopt(buf, true)
    end
  end
end

api.nvim_create_autocmd('BufModifiedSet', {
  group = ui.group,
  callback = vim.schedule_wrap(function(event)
    M.adopt(event.buf)
  end),
})

-- Neovim would go on syncing a renamed buffer under a name that the server has not opened.
api.nvim_create_autocmd('BufFilePre', {
  group = ui.group,
  callback = function(event)
    for _, project in pairs(M.all) do
      project:detach(event.buf)
    end
    vim.b[event.buf].patchpal_root = nil
  end,
})

---@return boolean # whether the server runs, or soon will
function Project:start()
  if not self.client and not self.starting then
    self.stopped = false
    self.starting = require('patchpal.server').start(self)
  end
  return self.client ~= nil or self.starting
end

---@param buf integer
function Project:attach(buf)
  if not self.client or not api.nvim_buf_is_loaded(buf) or vim.lsp.buf_is_attached(buf, self.client.id) then
    return
  end
  if api.nvim_buf_get_name(buf) == '' then -- all such buffers have the same URI
    if self.unnamed and api.nvim_buf_is_valid(self.unnamed) and api.nvim_buf_get_name(self.unnamed) == '' then
      self:detach(self.unnamed)
    end
    self.unnamed = buf
  end
  disk.vouch(buf)
  vim.lsp.buf_attach_client(buf, self.client.id)
  require('patchpal.hunks').draw(self, buf)
  require('patchpal.diagnostics').forward(self, buf)
end

---@param buf integer
function Project:detach(buf)
  if self.client and vim.lsp.buf_is_attached(buf, self.client.id) then
    vim.lsp.buf_detach_client(buf, self.client.id)
  end
end

---@param uri string
---@return integer? buf not always loaded
function Project:buffer(uri)
  if uri ~= 'file://' then
    return vim.uri_to_bufnr(uri)
  end
  return self.unnamed and api.nvim_buf_is_loaded(self.unnamed) and self.unnamed or nil
end

---Sends any pending didChange, as Neovim does before each notification.
function Project:flush()
  self:notify('$/flush', vim.empty_dict())
end

---@param method string
---@param params table
function Project:notify(method, params)
  if self.client then
    self.client:notify(method, params)
  end
end

---Calls back once the server runs, starting it if need be.
---@param callback fun()
function Project:ready(callback)
  if self.client then
    callback()
  elseif self:start() then
    table.insert(self.queue, callback)
  end
end

---Runs one of the server's commands, and shows its failure.
---@param name string without "patchpal."
---@param argument? table
---@param on_reply? fun(reply: any)
---@param on_failure? fun(failure: lsp.ResponseError): boolean? returns true if the user need not be told
function Project:command(name, argument, on_reply, on_failure)
  self:ready(function()
    if name == 'run' then
      M.gather()
    end
    self:flush()
    local params = { command = 'patchpal.' .. name, arguments = { next(argument or {}) and argument } }
    self.client:request('workspace/executeCommand', params, function(failure, reply)
      if not failure then
        return on_reply and on_reply(reply)
      elseif not (on_failure and on_failure(failure)) then
        self:tell(ui.capitalise(failure.message), true)
      end
    end)
  end)
end

---Tells the user something: on the message line if it fits there, else in the chat.
---A failure goes to a chat that is open, since "-- INSERT --" would cover it at once, but opens none.
---@param text string
---@param failed? boolean
function Project:tell(text, failed)
  local chat = require('patchpal.chat')
  if ui.fits(text) and not (failed and chat.window(self)) then
    return ui.notice(text, failed)
  end
  if not require('patchpal.events').add_notice(self, { type = 'notice', text = text, failed = failed }) then
    return ui.popup(text)
  elseif not failed or chat.window(self) or not ui.popup(text) then
    chat.open(self)
  end
end

return M
