package hook

import (
	"errors"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// recursive is a kernel that captures itself, with two views of one storage
// and an array whose contents were left out.
const recursive = `{"kernel": "k", "definition": {"path": "k.py", "line": 3}, "grid": [2, 1, 1], "block": [4, 1, 1],` +
	`"function": {"kind": "object", "object": 0}, "storages": [4, -1], "args": [` +
	`{"kind": "array", "dtype": {"code": "|u1"}, "shape": [2], "strides": [2], "storage": 0},` +
	`{"kind": "array", "dtype": {"code": "|u1"}, "shape": [3], "strides": [1], "storage": 0, "offset": 1},` +
	`{"kind": "array", "dtype": {"code": "<f4"}, "shape": [9], "strides": [4], "storage": 1},` +
	`{"kind": "scalar", "dtype": {"code": "<i2"}, "text": "feff"}],` +
	`"objects": [{"kind": "function", "name": "k", "definition": {"path": "k.py"}, "attrs": {` +
	`"k": {"kind": "object", "object": 0}, "lost": {"kind": "object", "object": 1}}},` +
	`{"kind": "function", "name": "lost", "definition": {"path": "<string>"}}]}` + "\nabcd"

func define(at Place) (ir.Span, error) {
	if at.Path != "k.py" {
		return ir.Span{}, errors.New("no such file")
	}
	return ir.Span{Pos: 1, End: 2}, nil
}

func TestLaunch(t *testing.T) {
	message, err := parseMessage([]byte(recursive))
	if err != nil {
		t.Fatal(err)
	}
	launch, err := message.Launch(define)
	if err != nil {
		t.Fatal(err)
	}
	strided, tail, large := launch.Args[0].(*model.Array), launch.Args[1].(*model.Array), launch.Args[2].(*model.Array)
	_, lostIsUnknown := launch.Func.Captured["lost"].(model.Unknown)
	for claim, holds := range map[string]bool{
		"the views share their storage":       strided.Storage == tail.Storage && string(tail.Contents.Data) == "abcd",
		"each keeps its layout":               strided.AnyLayout && !tail.AnyLayout && tail.Offset == ir.Int(1),
		"contents left out are unknown":       large.Contents == nil && large.Storage != tail.Storage,
		"the scalar keeps its type":           launch.Args[3].(model.Scalar).Expr == ir.IntOf(ir.I16, -2),
		"the kernel captures itself":          launch.Func.Captured["k"] == launch.Func,
		"a function with no source is opaque": lostIsUnknown,
	} {
		if !holds {
			t.Errorf("it is false that %s", claim)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte(recursive))
	f.Add([]byte(recursive[:len(recursive)-1]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, err := parseMessage(data); err == nil {
			if launch, err := message.Launch(define); err == nil && launch.Func == nil {
				t.Error("the launch has no function")
			}
		}
	})
}
