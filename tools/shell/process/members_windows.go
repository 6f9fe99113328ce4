package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is the status that a killed process has on other systems.
const killedCode = 128 + 9

// members are the processes of one job object. Windows ends them when its
// last handle closes, so also when we die.
type members struct{ job windows.Handle }

// start holds the program suspended until it is in the job, so that no child escapes.
func start(cmd *exec.Cmd) (members, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &windows.SysProcAttr{}
	}
	if err := interpretBatchFile(cmd); err != nil {
		return members{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return members{}, err
	}
	m := members{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
		err = cmd.Start()
	}
	if err == nil {
		if err = m.admit(cmd.Process); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		m.release()
	}
	return m, err
}

func (m *members) admit(p *os.Process) (err error) {
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	handleErr := p.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(m.job, windows.Handle(handle)); err != nil {
			return
		}
		if status, _, _ := resume.Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(handleErr, err)
}

// alive leaves out the console's host, which is in the job and outlives its last client by a moment.
func (m *members) alive() bool {
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		ids              [64]uintptr
	}
	err := windows.QueryInformationJobObject(m.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	return err != nil || slices.ContainsFunc(list.ids[:list.listed], isProgram)
}

func isProgram(id uintptr) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED) // else it has gone
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var name [windows.MAX_PATH]uint16
	size := uint32(len(name))
	err = windows.QueryFullProcessImageName(process, 0, &name[0], &size)
	return err != nil || !strings.EqualFold(filepath.Base(windows.UTF16ToString(name[:])), "conhost.exe")
}

func (m *members) terminate() { m.kill() }

func (m *members) kill() { _ = windows.TerminateJobObject(m.job, killedCode) }

func (m *members) release() { _ = windows.CloseHandle(m.job) }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
