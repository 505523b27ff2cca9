package overload

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestReadsTheContainersCPU(t *testing.T) {
	const mount = cgroupMount + "/"
	for name, c := range map[string]struct {
		files map[string]string
		used  time.Duration
		cores float64
	}{
		"v2 in its own namespace": {map[string]string{
			"proc/self/cgroup": "0::/\n", mount + "cpu.stat": "usage_usec 7000000\nuser_usec 1\n", mount + "cpu.max": "50000 100000\n",
		}, 7 * time.Second, 0.5},
		"v2 with the quota on the pod": {map[string]string{
			"proc/self/cgroup": "0::/pod/app\n", mount + "cpu.stat": "usage_usec 99000000\n",
			mount + "pod/cpu.stat": "usage_usec 5000000\n", mount + "pod/cpu.max": "200000 100000\n",
			mount + "pod/app/cpu.stat": "usage_usec 3000000\n", mount + "pod/app/cpu.max": "max 100000\n",
		}, 5 * time.Second, 2},
		"v2 with no quota": {map[string]string{
			"proc/self/cgroup": "0::/app\n", mount + "cpu.stat": "usage_usec 99000000\n", mount + "app/cpu.stat": "usage_usec 3000000\n",
		}, 3 * time.Second, 64},
		"v1 mounted at its own group": {map[string]string{
			"proc/self/cgroup":              "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n0::/\n",
			mount + "cpuacct/cpuacct.usage": "4000000000\n", mount + "cpu/cpu.cfs_quota_us": "150000\n", mount + "cpu/cpu.cfs_period_us": "100000\n",
		}, 4 * time.Second, 1.5},
		"none": {},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if used, cores, ok := cgroupCPU(root, 64); used != c.used || cores != c.cores || ok != (c.files != nil) {
			t.Errorf("%s: got %v of %v cores (%t), want %v of %v", name, used, cores, ok, c.used, c.cores)
		}
	}
}

func TestThisMachineHasACPU(t *testing.T) {
	if used, cores, err := Machine().CPU(); used < 0 || cores <= 0 || err != nil {
		t.Errorf("got %v of %v cores, %v", used, cores, err)
	}
}
