// Package journal records every write in an append-only file.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kytop/kytop/kube/plan"
)

// Version is the format of the lines that this release writes.
const Version = 1

// Line is a step's intent, with the status pending, or its outcome. Fields are only ever added.
type Line struct {
	Version int         `json:"version"`
	Time    time.Time   `json:"time"`
	Plan    string      `json:"plan"`
	Index   int         `json:"index"`
	Title   string      `json:"title"`
	Undoes  string      `json:"undoes,omitempty"`
	Cluster string      `json:"cluster"`
	Server  string      `json:"server"`
	Context string      `json:"context"`
	User    string      `json:"user"`
	Step    plan.Step   `json:"step"`
	Command string      `json:"command"`
	Outcome plan.Status `json:"outcome"`
	Detail  string      `json:"detail,omitempty"`
}

// Journal is a file, or memory when it has no path.
type Journal struct {
	Path   string
	mutex  sync.Mutex
	memory []byte
}

// Append returns once the line is on disk. It is a single append, so processes can share the
// file, and it starts with a newline, so a line torn by a crash cannot swallow it.
func (j *Journal) Append(line Line) error {
	line.Version = Version
	text := fmt.Appendf(nil, "\n%s\n", plan.Value(line))
	if j.Path == "" {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.memory = append(j.memory, text...)
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.Path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// Contents is a journal as read.
type Contents struct {
	// Steps has the latest line of each step, oldest step first.
	Steps []*Line
	// Damaged holds the numbers of the lines that do not parse. Newer counts those in a later format.
	Damaged []int
	Newer   int
}

// Read takes a missing file as empty. It holds one line at a time.
func (j *Journal) Read() (Contents, error) {
	if j.Path == "" {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		return parse(bytes.NewReader(j.memory))
	}
	file, err := os.Open(j.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Contents{}, nil
	}
	if err != nil {
		return Contents{}, err
	}
	defer file.Close()
	return parse(file)
}

// Size tells whether the journal has changed, since it only grows. It is -1 if that cannot be told.
func (j *Journal) Size() int64 {
	if j.Path == "" {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		return int64(len(j.memory))
	}
	info, err := os.Stat(j.Path)
	if err != nil {
		return -1
	}
	return info.Size()
}

func parse(text io.Reader) (Contents, error) {
	type step struct {
		plan  string
		index int
	}
	var contents Contents
	places := map[step]int{}
	texts := map[string]string{}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, math.MaxInt)
	for number := 1; lines.Scan(); number++ {
		raw := bytes.Trim(lines.Bytes(), "\ufeff \t\r")
		if len(raw) == 0 {
			continue
		}
		line := &Line{}
		err := json.Unmarshal(raw, line)
		line.share(texts)
		place, seen := places[step{plan: line.Plan, index: line.Index}]
		switch {
		case line.Version > Version:
			contents.Newer++
		case err != nil, line.Version < 1, line.Plan == "":
			contents.Damaged = append(contents.Damaged, number)
		case seen:
			contents.Steps[place] = line
		default:
			places[step{plan: line.Plan, index: line.Index}] = len(contents.Steps)
			contents.Steps = append(contents.Steps, line)
		}
	}
	return contents, lines.Err()
}

// share keeps one copy of the texts that most lines repeat.
func (l *Line) share(texts map[string]string) {
	object := &l.Step.Object
	for _, text := range []*string{
		&l.Plan, &l.Title, &l.Cluster, &l.Server, &l.Context, &l.User,
		&object.APIVersion, &object.Kind, &object.Resource, &object.Namespace,
	} {
		if held, found := texts[*text]; found {
			*text = held
		} else {
			texts[*text] = *text
		}
	}
}
