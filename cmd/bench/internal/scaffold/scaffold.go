// Package scaffold writes the folder of a new plugin: a working optimizer, its test and a README.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/internal/usage"
)

// A language's folder has a template for each file, in whose name NAME stands for the plugin's.
//
//go:embed all:templates
var templates embed.FS

// A name serves as an optimizer's, a folder's and the end of a Go module's.
var validName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?$`)

// Languages lists what a plugin can be written in.
func Languages() []string { return []string{"go", "python"} }

// Plugin describes the folder to write.
type Plugin struct {
	Name, Language string
	SDK            SDK
	// Python is the interpreter that bench is set to run plugins with, if any.
	Python string
}

// Program returns the path by which bench runs the plugin, from inside its folder.
func (p Plugin) Program() string {
	if p.Language == "python" {
		return "./optzoo-plugin-" + p.Name + ".py"
	}
	return "./optzoo-plugin-" + p.Name
}

// Commands returns the shell commands that lead from the new folder to a table of results.
func (p Plugin) Commands() []string {
	var build []string
	switch {
	case p.Language == "python":
		if p.Python == "" {
			build = []string{"python3 -m venv .venv", ". .venv/bin/activate", "pip install -r requirements.txt"}
		}
	case p.SDK.Checkout == "":
		build = []string{"go mod tidy", "go build"}
	default:
		build = []string{"go build"}
	}
	return append(build,
		"bench plugin check "+p.Program(),
		"bench run quick --plugin "+p.Program()+" --opt "+p.Name+" --opt adam")
}

// Write makes the plugin's folder in parent. It changes nothing that exists, and leaves nothing if it fails.
func (p Plugin) Write(parent string) error {
	if !validName.MatchString(p.Name) {
		return usage.Errorf("%q can't name a plugin: use up to 64 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end", p.Name)
	}
	files, err := p.render()
	if err != nil {
		return err
	}
	dir := filepath.Join(parent, p.Name)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return usage.Errorf("%s already exists; choose another name, or move it away", dir)
	} else if err != nil {
		return err
	}
	for name, content := range files {
		mode := fs.FileMode(0o666)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o777
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, mode); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}

func (p Plugin) render() (map[string][]byte, error) {
	if !slices.Contains(Languages(), p.Language) {
		return nil, usage.Unknown("language", p.Language, Languages())
	}
	set, err := template.ParseFS(templates, path.Join("templates", p.Language, "*.tmpl"))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range set.Templates() {
		var content bytes.Buffer
		if err := file.Execute(&content, p); err != nil {
			return nil, err
		}
		if content.Len() > 0 {
			files[strings.Replace(strings.TrimSuffix(file.Name(), ".tmpl"), "NAME", p.Name, 1)] = content.Bytes()
		}
	}
	return files, nil
}
