package trial

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
)

// Release is the version of a release archive, set by the linker. Other builds go by their module's version.
var Release string

// BenchVersion names the source that this program was built from.
func BenchVersion() string {
	version := ""
	if build, ok := debug.ReadBuildInfo(); ok {
		version = stampedVersion(Release, build)
	}
	return cmp.Or(version, "unknown commit")
}

// stampedVersion is what the go command wrote into the program, if anything.
func stampedVersion(release string, build *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range build.Settings {
		settings[setting.Key] = setting.Value
	}
	version := strings.TrimSuffix(strings.TrimPrefix(build.Main.Version, "(devel)"), "+dirty")
	revision := settings["vcs.revision"]
	if revision == "" {
		return cmp.Or(release, version)
	}
	if strings.HasSuffix(version, fmt.Sprintf("%.12s", revision)) { // it was made up from the commit
		version = ""
	}
	commit := fmt.Sprintf("commit %.12s", revision)
	if settings["vcs.modified"] == "true" {
		commit += ", modified"
	}
	if version = cmp.Or(release, version); version != "" {
		return version + ", " + commit
	}
	return commit
}
