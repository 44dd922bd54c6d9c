package libm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"testing"

	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/ptx/ptxsim"
)

// caller has each block replace the first of a pair of floats by a call's result.
const caller = `.version 4.0
.target sm_50
.address_size 64
%s
.visible .entry apply(
	.param .b64 param0)
{
	.reg .b64 %%pair, %%offset, %%x, %%y, %%result;
	.reg .b32 %%block;
	ld.param.b64 %%pair, [param0];
	mov.u32 %%block, %%ctaid.x;
	mul.wide.u32 %%offset, %%block, 16;
	add.u64 %%pair, %%pair, %%offset;
	ld.global.u64 %%x, [%%pair];
	ld.global.u64 %%y, [%%pair+8];
	call (%%result), kcheck_%s, (%s);
	st.global.u64 [%%pair], %%result;
	ret;
}
`

func TestTranslationOnTheSimulator(t *testing.T) { testTranslation(t, ptxsim.New(), 60) }

func TestTranslationOnTheGPU(t *testing.T) {
	d, err := driver.Load()
	if err != nil {
		t.Skip(err)
	}
	context, err := d.Open(0)
	if err != nil {
		t.Skip(err)
	}
	defer context.Close()
	testTranslation(t, context, 20000)
}

func testTranslation(t *testing.T, context driver.Context, count int) {
	values := samples(count)
	var pairs [][2]float64
	for i, x := range values {
		pairs = append(pairs, [2]float64{x, values[(7*i+3)%len(values)]})
	}
	functions := maps.Clone(binaries)
	for name, f := range unaries {
		functions[name] = func(x, _ float64) float64 { return f(x) }
	}
	for name, f := range functions {
		for i, result := range apply(context, name, pairs) {
			if x, y := pairs[i][0], pairs[i][1]; !accurate(name, x, result[0], f(x, y)) {
				t.Errorf("%s(%v, %v) = %v, but %v in Go", name, x, y, result[0], f(x, y))
				break
			}
		}
	}
}

func apply(context driver.Context, name string, pairs [][2]float64) [][2]float64 {
	function, _ := Function(name)
	args := "%x, %y"
	if unaries[name] != nil {
		args = "%x"
	}
	module := must(context.Load(fmt.Sprintf(caller, function, name, args)))
	data := must(binary.Append(nil, binary.LittleEndian, pairs))
	p := must(context.Alloc(int64(len(data))))
	must(0, context.Upload(p, data))
	must(module.Run(driver.Launch{Kernel: "apply", Grid: [3]int64{int64(len(pairs)), 1, 1}, Block: [3]int64{1, 1, 1}, Args: []uint64{uint64(p)}}))
	must(0, errors.Join(context.Download(data, p), context.Free(p), module.Unload()))
	results := make([][2]float64, len(pairs))
	must(binary.Decode(data, binary.LittleEndian, results))
	return results
}
