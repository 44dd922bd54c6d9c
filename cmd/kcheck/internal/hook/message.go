package hook

import (
	"bytes"
	"encoding/json"
	"errors"

	"kcheck/internal/model"
)

// A Place is a line of a file, by its absolute path.
type Place struct {
	Path string
	Line int
}

// A Message is one launch, or the news that the hook let some go by.
type Message struct {
	Kernel     string
	Definition Place
	Call       Place    // zero if the launch came from no file of the program
	Files      []string // of the program so far; only a process's first message has them
	Skipped    string   // the reason, if there is no launch
	Count      int      // of the launches skipped, if more than one

	launch   launch
	contents []*model.Contents // parallel to launch.Storages; nil where left out
}

type launch struct {
	Grid, Block model.Dim3
	Shared      int64
	Function    value
	Args        []value
	Objects     []object
	Layout      string
	Elementwise bool
	Storages    []int64 // sizes; -1 for contents that were left out
}

// A value has the fields that its kind needs: kcheck_values.py writes them.
type value struct {
	Kind            string
	Text            string
	DType           *dtype
	NumPy           bool
	Items           []value
	Fields          []string
	Object, Storage int // positions in Objects and Storages
	Offset          int64
	Shape, Strides  []int64
	Rank            uint8
}

// An object is a function or a namespace.
type object struct {
	Kind, Name      string
	Definition      Place
	Attrs, Defaults map[string]value
	Signatures      []struct {
		Args   []value
		Result value
	}
}

type dtype struct {
	Code   string
	Size   int64
	Fields []struct {
		Name   string
		Offset int64
		Shape  []int64
		DType  *dtype
	}
}

// parseMessage reads a line of JSON, and then the storages' contents end to end.
func parseMessage(data []byte) (*Message, error) {
	header, rest, _ := bytes.Cut(data, []byte("\n"))
	m := new(Message)
	if err := errors.Join(json.Unmarshal(header, m), json.Unmarshal(header, &m.launch)); err != nil {
		return nil, err
	}
	m.contents = make([]*model.Contents, len(m.launch.Storages))
	for i, size := range m.launch.Storages {
		if size > int64(len(rest)) {
			return nil, errors.New("its arrays are cut short")
		} else if size >= 0 {
			m.contents[i], rest = &model.Contents{Data: rest[:size:size]}, rest[size:]
		}
	}
	return m, nil
}
