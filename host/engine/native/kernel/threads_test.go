package kernel

import (
	"testing"
	"testing/fstest"
)

func TestCPUQuota(t *testing.T) {
	const v2, v1 = "1:name=systemd:/\n0::/jobs/7\n", "3:cpuset:/other\n2:cpu,cpuacct:/jobs/7\n0::/\n"
	v1Quota := func(dir, quota string) map[string]string {
		return map[string]string{dir + "/cpu.cfs_quota_us": quota, dir + "/cpu.cfs_period_us": "100000"}
	}
	for name, c := range map[string]struct {
		membership string
		files      map[string]string
		want       int
	}{
		"no cgroups":           {"", nil, noQuota},
		"v2, half a CPU":       {v2, map[string]string{"jobs/7/cpu.max": "50000 100000"}, 1},
		"v2, one CPU":          {v2, map[string]string{"jobs/7/cpu.max": "100000 100000"}, 1},
		"v2, one and a half":   {v2, map[string]string{"jobs/7/cpu.max": "150000 100000"}, 2},
		"v2, none":             {v2, map[string]string{"jobs/7/cpu.max": "max 100000"}, noQuota},
		"v2, a tighter parent": {v2, map[string]string{"jobs/7/cpu.max": "800000 100000", "jobs/cpu.max": "300000 100000"}, 3},
		"v1, one CPU":          {v1, v1Quota("cpu/jobs/7", "100000"), 1},
		"v1, none":             {v1, v1Quota("cpu/jobs/7", "-1"), noQuota},
		"v1, a parent":         {v1, v1Quota("cpu/jobs", "400000"), 4},
		"v1, a container":      {v1, v1Quota("cpu", "50000"), 1},
		"v1, another's":        {v1, v1Quota("cpu/other", "50000"), noQuota},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.membership)}}
		for file, text := range c.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := cpuQuota(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
