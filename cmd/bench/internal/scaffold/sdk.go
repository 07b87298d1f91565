package scaffold

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

const module = "github.com/optzoo/optzoo"

var (
	moduleLine      = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(module) + `\s`)
	goLine          = regexp.MustCompile(`(?m)^go (\S+)`)
	requirementLine = regexp.MustCompile(`(?m)^\t(\S+ v\S+)`)
	// Go's version for an untagged commit ends in a time and the commit's hash.
	pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)
)

// SDK says where a plugin gets the SDK. The zero value is the latest published version.
type SDK struct {
	// Version is a published version of optzoo.
	Version string
	// Checkout is the absolute path of a local copy of optzoo.
	Checkout string
	// The checkout's own requirements and their checksums, with which a plugin builds offline.
	Requirements []string
	Sums         string

	goVersion string
}

// Local returns the SDK of the checkout that holds dir, which may be its root, its sdk or its sdk/python.
func Local(dir string) (SDK, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return SDK{}, err
	}
	if _, err := os.Stat(absolute); err != nil {
		return SDK{}, usage.Errorf("no checkout of optzoo: %w", err)
	}
	for _, inside := range []string{"", "/sdk", "/sdk/python"} {
		root := strings.TrimSuffix(absolute, filepath.FromSlash(inside))
		if goMod, _ := os.ReadFile(filepath.Join(root, "go.mod")); moduleLine.Match(goMod) {
			return readCheckout(root, string(goMod))
		}
	}
	return SDK{}, usage.Errorf("%s is no checkout of optzoo: it has no go.mod for %s", dir, module)
}

func readCheckout(root, goMod string) (SDK, error) {
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil {
		return SDK{}, err
	}
	sdk := SDK{Checkout: root, Sums: string(sums)}
	if match := goLine.FindStringSubmatch(goMod); match != nil {
		sdk.goVersion = match[1]
	}
	for _, match := range requirementLine.FindAllStringSubmatch(goMod, -1) {
		sdk.Requirements = append(sdk.Requirements, match[1])
	}
	return sdk, nil
}

func (s SDK) String() string {
	if s.Checkout != "" {
		return "the SDK in " + s.Checkout
	}
	return "the SDK of " + module + "@" + cmp.Or(s.Version, "latest")
}

// Module returns the path of optzoo's Go module.
func (SDK) Module() string { return module }

// Go returns the Go version for a plugin's go.mod. `go mod tidy` raises it to that of a published SDK.
func (s SDK) Go() string { return cmp.Or(s.goVersion, "1.26") }

// PythonPath returns the folder that holds a checkout's Python package.
func (s SDK) PythonPath() string { return filepath.Join(s.Checkout, "sdk", "python") }

// PythonURL returns where pip finds the Python package.
func (s SDK) PythonURL() string {
	if s.Checkout != "" {
		return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(s.PythonPath()))}).String()
	}
	repository := "git+https://" + module
	if commit := pseudoVersion.FindStringSubmatch(s.Version); commit != nil {
		repository += "@" + commit[1]
	} else if s.Version != "" {
		repository += "@" + s.Version
	}
	return repository + "#subdirectory=sdk/python"
}
