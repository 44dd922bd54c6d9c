package npz

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func npy(header, data string) []byte {
	file := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	return append(file, header+data...)
}

func withDescr(descr string) []byte {
	return npy("{'descr': "+descr+", 'fortran_order': False, 'shape': (1,)}", "abcd")
}

var malformed = []struct {
	file []byte
	want string
}{
	{nil, "not in NumPy's .npy format"},
	{[]byte(magic + "\x09\x00"), "version 9"},
	{[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "malformed"},
	{npy("__import__('os').getcwd()", ""), "malformed"},
	{npy("{**a}", ""), "malformed"},
	{npy("{'descr': '<i4', 'fortran_order': False, 'shape': (-1,)}", ""), "malformed"},
	{npy("{'descr': '<i4', 'fortran_order': False, 'shape': (4000000000, 4000000000)}", ""), "too large"},
	{npy("{'descr': '<i4', 'fortran_order': False, 'shape': (4000000000,)}", "abcd"), "not the 16000000000 bytes"},
	{withDescr("'<i2'"), "not the 2 bytes"},
	{withDescr("'|O'"), "pickled"},
	{withDescr("[('a', '|O')]"), "pickled"},
	{withDescr("'>i4'"), "big-endian"},
	{withDescr("'<U1'"), "not a number"},
	{withDescr("[]"), "malformed"},
	{withDescr("[((), '<i4')]"), "malformed"},
}

func TestMalformedArrays(t *testing.T) {
	for _, test := range malformed {
		if _, err := readArray(bytes.NewReader(test.file)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %q", test.file, err, test.want)
		}
	}
}

// FuzzArray checks that whatever can be read survives being written.
func FuzzArray(f *testing.F) {
	for _, test := range malformed {
		f.Add(test.file)
	}
	f.Add(withDescr("'<f4'"))
	f.Add(withDescr("[('a', '|u1'), ('', '|V1'), (('title', 'é'), [('b', '|i1', (2,))])]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		array, err := readArray(bytes.NewReader(file))
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := writeArray(&written, array); err != nil {
			t.Fatal(err)
		}
		again, err := readArray(&written)
		if err != nil || again.DType.Size != array.DType.Size || !bytes.Equal(again.Data, array.Data) ||
			!slices.Equal(again.Shape, array.Shape) {
			t.Fatalf("read %+v, then %+v, %v", array, again, err)
		}
	})
}

const numpyArrays = `
import sys
import numpy as np
inner = np.dtype([("tag", "u1"), ("π", "f8"), ("xy", "i2", (2, 3))], align=True)
arrays = {name: np.arange(6).astype(name) for name in "? i1 u2 i4 u8 f2 f4 f8 c8 c16".split()}
arrays.update(
    fortran=np.asfortranarray(np.arange(6, dtype="i4").reshape(2, 3)),
    scalar=np.array(2.5),
    empty=np.zeros((3, 0)),
    records=np.ones(2, np.dtype([("id", "i4"), ("inner", inner)], align=True)),
)
if sys.argv[1] == "write":
    np.savez_compressed(sys.argv[2], pickled=np.array([{}]), **arrays)
    print(*arrays)
else:
    saved = np.load(sys.argv[2])
    assert sorted(saved) == sorted(arrays)
    for name, want in arrays.items():
        got = saved[name]
        assert got.dtype == want.dtype and got.shape == want.shape and (got == want).all(), name
    assert saved["fortran"].flags.f_contiguous
`

func TestRoundTripThroughNumPy(t *testing.T) {
	python := os.Getenv("KCHECK_NUMBA_PYTHON")
	if python == "" {
		t.Skip("KCHECK_NUMBA_PYTHON is not set")
	}
	path := filepath.Join(t.TempDir(), "arrays.npz")
	names, err := exec.Command(python, "-c", numpyArrays, "write", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	arrays, others, err := Read(path, strings.Fields(string(names)))
	if err != nil || !slices.Equal(others, []string{"pickled"}) {
		t.Fatalf("left %v, %v", others, err)
	}
	if got := arrays["fortran"].Strides(); !slices.Equal(got, []int64{4, 8}) {
		t.Errorf("Fortran strides are %v", got)
	}
	if got := arrays["records"].DType.Fields[1].DType.Fields[1]; got.Name != "π" || got.Offset != 8 {
		t.Errorf("the nested field is %+v", got)
	}
	if err := Write(path, arrays); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(python, "-c", numpyArrays, "check", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
