-- :checkhealth patchpal
local config = require('patchpal.config')
local health = vim.health
local M = {}

-- The server's doctor asks the model for an answer, which may be slow.
local DOCTOR_WAIT = 30000

function M.check()
  health.start('Plugin')
  for key in pairs(config.get()) do
    if config.defaults[key] == nil and key ~= 'cmd' then
      health.warn(('There is no option %q'):format(key), 'Keys of settings.json go under "settings". See :help patchpal-options')
    end
  end
  local cmd = config.command()
  if not cmd then
    return health.error(config.missing)
  end
  health.ok(('%s, at %s'):format(vim.trim(vim.system({ cmd[1], '--version' }):wait().stdout), cmd[1]))
  for root, project in pairs(require('patchpal.project').all) do
    if project.crashes[1] then
      health.warn(('The server of %s has failed %d times'):format(root, #project.crashes), 'Its output is in ' .. vim.lsp.log.get_filename())
    else
      health.info(('The server of %s %s'):format(root, project.client and 'runs' or 'does not run'))
    end
  end

  health.start('patchpal-lsp doctor')
  local root = require('patchpal.project').of().root
  local options = { cwd = root, text = true, stdin = vim.json.encode(config.get().settings) }
  local doctor = vim.system(vim.list_extend({ unpack(cmd) }, { 'doctor', '-' }), options):wait(DOCTOR_WAIT)
  local report = doctor.code == 0 and health.ok or health.error
  report(vim.trim((doctor.stdout or '') .. (doctor.stderr or '')))
end

return M
