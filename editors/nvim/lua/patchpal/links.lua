-- Finds the files that a line of text names, such as "app/[id]/page.tsx:1", but not "example.com:443".
local M = {}

---@class patchpal.Link
---@field from integer its first byte in the line, from 1
---@field to integer its last
---@field path string absolute
---@field line? integer
---@field column? integer

---@return string? path
local function existing(root, name)
  local path = vim.fn.isabsolutepath(name) == 1 and name or vim.fs.joinpath(root, name)
  -- Windows would sign in to the host of a path that begins with two slashes.
  local stat = not path:find('^[/\\][/\\]') and vim.uv.fs_stat(path)
  return stat and stat.type == 'file' and vim.fs.normalize(path, { expand_env = false }) or nil
end

---@param root string
---@param text string
---@return patchpal.Link[]
function M.find(root, text)
  local links = {}
  -- Brackets may be part of a name, stand around it, or make a Markdown link of it.
  for from, word, place in text:gsub('%]%(', '  '):gmatch('()([^%s`\'"<>*:,]+)([:%d]*)') do
    local before, bare = word:match('^([(%[@]*)(.-)[)%].;!?]*$')
    local line, column = place:match('^:(%d+):?(%d*)')
    for _, name in ipairs((line or bare:find('[./]')) and { word, bare } or {}) do
      local path = existing(root, name)
      if path then
        local first = name == word and from or from + #before
        local to = first + #name - 1 + (line and #place:match('^[:%d]*%d') or 0)
        links[#links + 1] = { from = first, to = to, path = path, line = tonumber(line or ''), column = tonumber(column or '') }
        break
      end
    end
  end
  return links
end

return M
