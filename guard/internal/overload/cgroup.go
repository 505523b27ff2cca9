package overload

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Machine returns the sensors of this process: its control group's CPU if it has one, else its own.
func Machine() Sensors {
	root := os.DirFS("/")
	return Sensors{Load: loadAverage, CPU: func() (time.Duration, float64, error) {
		cores := float64(runtime.NumCPU())
		if used, quota, ok := cgroupCPU(root, cores); ok {
			return used, quota, nil
		}
		used, err := processCPU()
		return used, cores, err
	}}
}

const cgroupMount = "sys/fs/cgroup"

// cgroupCPU reads the use and the allowance of the group whose quota binds the process: the
// tightest of its own and its ancestors. It reads quotas each time, as a container can be resized.
func cgroupCPU(root fs.FS, cores float64) (used time.Duration, quota float64, ok bool) {
	group, read := cgroupOf(root)
	for ; path.IsAbs(group); group = path.Dir(group) {
		// A container often sees its group's full path, yet has that group mounted as the root.
		if u, q, found := read(root, group); found && (!ok || q > 0 && q < quota) {
			used, quota, ok = u, cores, true
			if q > 0 {
				quota = min(q, cores)
			}
		}
		if group == "/" {
			break
		}
	}
	return used, quota, ok
}

// groupReader returns a group's cumulative use, and its quota in cores, which is not positive if it has none.
type groupReader func(root fs.FS, group string) (used time.Duration, quota float64, found bool)

func cgroupOf(root fs.FS) (group string, read groupReader) {
	for line := range strings.Lines(readFile(root, "proc/self/cgroup")) {
		switch f := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(f) < 3:
		case slices.Contains(strings.Split(f[1], ","), "cpu"):
			return path.Clean(f[2]), readV1
		case f[1] == "":
			group, read = path.Clean(f[2]), readV2
		}
	}
	return group, read
}

func readV1(root fs.FS, group string) (time.Duration, float64, bool) {
	number := func(controller, file string) (int64, error) {
		return strconv.ParseInt(readFile(root, cgroupMount, controller, group, file), 10, 64)
	}
	used, err := number("cpuacct", "cpuacct.usage")
	quota, _ := number("cpu", "cpu.cfs_quota_us")
	period, _ := number("cpu", "cpu.cfs_period_us")
	return time.Duration(used), float64(quota) / float64(max(1, period)), err == nil
}

func readV2(root fs.FS, group string) (time.Duration, float64, bool) {
	var used, quota, period int64
	_, err := fmt.Sscanf(readFile(root, cgroupMount, group, "cpu.stat"), "usage_usec %d", &used)
	_, _ = fmt.Sscan(readFile(root, cgroupMount, group, "cpu.max"), &quota, &period) // "max" leaves zero
	return time.Duration(used) * time.Microsecond, float64(quota) / float64(max(1, period)), err == nil
}

// readFile returns "" for a file that cannot be read.
func readFile(root fs.FS, elements ...string) string {
	data, _ := fs.ReadFile(root, path.Join(elements...))
	return strings.TrimSpace(string(data))
}
