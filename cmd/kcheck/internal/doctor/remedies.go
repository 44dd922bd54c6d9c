package doctor

import (
	"fmt"
	"path/filepath"
	"strings"

	"kcheck/internal/model"
)

// A remedy is advice, with the command that carries it out on each system.
type remedy struct{ help, sh, powershell string }

var (
	workWithoutGPU = remedy{
		help: "`kcheck check` needs no GPU, and `kcheck verify` still works on the CPU. If there should be a GPU, install the NVIDIA driver, or start the container with `--gpus all`",
	}
	updateDriver = remedy{
		"install a current NVIDIA driver and restart; on Ubuntu or Windows, start with",
		"sudo ubuntu-drivers install", "Start-Process ms-settings:windowsupdate",
	}
	restart = remedy{
		"restart the machine, which reloads the driver; if that is not enough, update the driver",
		"sudo reboot", "Restart-Computer",
	}
	showAllDevices = remedy{
		"correct the list, or show every GPU, unless a job scheduler has set it",
		"unset CUDA_VISIBLE_DEVICES", "Remove-Item Env:CUDA_VISIBLE_DEVICES",
	}
	liftWatchdog = remedy{
		help: "keep launches short (see `kcheck explain KC404`), or stop the desktop, which closes its windows",
		sh:   "sudo systemctl isolate multi-user.target",
	}
	lengthenWatchdog = remedy{
		help:       "keep launches short (see `kcheck explain KC404`), or allow 60 seconds, as administrator, and restart",
		powershell: `reg add HKLM\SYSTEM\CurrentControlSet\Control\GraphicsDrivers /v TdrDelay /t REG_DWORD /d 60`,
	}
	shareDevice = remedy{
		"let any process use the GPUs; add `-i N` to change only one, as nvidia-smi numbers them",
		"sudo nvidia-smi --compute-mode=DEFAULT", "nvidia-smi --compute-mode=DEFAULT",
	}
	findUsers = remedy{
		"see which processes hold the GPU, and end those that are not needed",
		"nvidia-smi", "nvidia-smi",
	}
	enableCache = remedy{"turn it on", "unset CUDA_CACHE_DISABLE", "Remove-Item Env:CUDA_CACHE_DISABLE"}
	moveCache   = remedy{
		"give the cache a new folder of your own, on a disk with room",
		`export CUDA_CACHE_PATH="$(mktemp -d)"`, `$env:CUDA_CACHE_PATH = Join-Path $env:TEMP (New-Guid)`,
	}
)

// remedies are the first thing to try for each error of the driver.
var remedies = map[int]remedy{
	2:   findUsers,
	34:  {"take the toolkit's `stubs` folder off the library search path", "unset LD_LIBRARY_PATH", ""},
	46:  findUsers,
	101: showAllDevices,
	209: updateDriver,
	218: updateDriver,
	221: updateDriver,
	222: updateDriver,
}

func remedyFor(failure *model.DriverFailure) remedy {
	mend, known := remedies[failure.Code]
	if !known {
		mend = restart
	}
	if failure.Code != 0 {
		mend.help = fmt.Sprintf("see `kcheck explain %d`; %s", failure.Code, mend.help)
	}
	return mend
}

// clearCache never proposes to remove a folder that the user chose, which may
// hold more than the cache.
func clearCache(cache Cache) remedy {
	if cache.Moved || !cache.Exists {
		return moveCache
	}
	return remedy{
		"remove the cache, which the driver builds again",
		"rm -rf " + quoteSh(cache.Path), "Remove-Item -Recurse -LiteralPath " + quotePowerShell(cache.Path),
	}
}

// reclaimCache takes back the driver's own folder, and no other.
func reclaimCache(cache Cache) remedy {
	folder := filepath.Dir(cache.Path)
	if cache.Moved || !strings.HasPrefix(cache.Obstacle, folder) {
		return moveCache
	}
	return remedy{
		"take the folder back; a run under another account is the usual cause",
		fmt.Sprintf(`sudo chown -R "$(id -un)" %s && chmod -R u+rwX %[1]s`, quoteSh(folder)),
		fmt.Sprintf(`icacls %s /reset /T`, quotePowerShell(folder)),
	}
}

func quoteSh(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func quotePowerShell(s string) string {
	// PowerShell also takes typographic quotes for plain ones.
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’").Replace(s) + "'"
}
