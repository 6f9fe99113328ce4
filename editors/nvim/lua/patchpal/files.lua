-- Words a changed file for the lists that show one: a turn's, an approval's and the review's.
local M = {}

---@class patchpal.File See docs/protocol.md
---@field uri string
---@field name string
---@field kind 'edit'|'create'|'delete'|'rename'
---@field from? string the name before a rename
---@field added integer
---@field removed integer
---@field binary? boolean
---@field diff? string

local kinds = {
  edit = { 'edited  ', 'PatchPalMuted' },
  create = { 'added   ', 'PatchPalPlus' },
  delete = { 'deleted ', 'PatchPalMinus' },
  rename = { 'renamed ', 'PatchPalSign' },
}

---@param file patchpal.File
---@param indent string
---@return patchpal.Chunk[] # such as "renamed a.py → b.py +1 -1"
function M.describe(file, indent)
  local chunks = { { indent, 'PatchPalMuted' }, kinds[file.kind], { (file.from and file.from .. ' → ' or '') .. file.name, 'PatchPalFile' } }
  chunks[#chunks + 1] = file.binary and { ' binary', 'PatchPalMuted' } or nil
  chunks[#chunks + 1] = file.added > 0 and { ' +' .. file.added, 'PatchPalPlus' } or nil
  chunks[#chunks + 1] = file.removed > 0 and { ' -' .. file.removed, 'PatchPalMinus' } or nil
  return chunks
end

---@param file patchpal.File
---@return string # the same, without colours
function M.text(file)
  return vim.iter(M.describe(file, '')):fold('', function(text, chunk)
    return text .. chunk[1]
  end)
end

return M
