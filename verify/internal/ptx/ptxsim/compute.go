package ptxsim

import (
	"cmp"
	"math"
	"math/bits"

	"kcheck/internal/ir"
)

// A kind is a PTX type: its letter, b, u, s or f, and its width.
type kind struct {
	letter byte
	width  uint64
}

var kinds = map[string]kind{
	"pred": {'b', 1}, "b32": {'b', 32}, "b64": {'b', 64}, "s32": {'s', 32}, "s64": {'s', 64},
	"u8": {'u', 8}, "u16": {'u', 16}, "u32": {'u', 32}, "u64": {'u', 64},
	"f16": {'f', 16}, "f32": {'f', 32}, "f64": {'f', 64},
}

var scalarTypes = map[kind]ir.Type{
	{'s', 32}: ir.I32, {'s', 64}: ir.I64, {'u', 32}: ir.U32, {'u', 64}: ir.U64,
	{'f', 16}: ir.F16, {'f', 32}: ir.F32, {'f', 64}: ir.F64,
}

// extend reads the low bits of a register as k.
func (k kind) extend(x uint64) uint64 {
	spare := 64 - k.width
	if k.letter == 's' {
		return uint64(int64(x<<spare) >> spare)
	}
	return x << spare >> spare
}

func (k kind) float(x uint64) float64 { return ir.FromStored(scalarTypes[k], x).Float() }
func (k kind) round(x float64) uint64 { return ir.FloatOf(scalarTypes[k], x).Stored() }

func truth(b bool) uint64 { return ir.Truth(b).Bits }

// unspecified is the result where PTX promises none.
const unspecified = 0xDEADBEEFDEADBEEF

// compute returns the result of an instruction that has no other effect, and
// reports whether name is one.
func compute(name string, in *instruction, x [4]uint64) (uint64, bool) {
	k := in.kind
	switch {
	case name == "mov":
		return k.extend(x[0]), true
	case name == "selp" && x[2] != 0:
		return x[0], true
	case name == "selp":
		return x[1], true
	case name == "cvt":
		return convert(in, x[0]), true
	case name == "setp" && k.letter == 'f':
		return compare(in, k.float(x[0]), k.float(x[1])), true
	case name == "setp" && k.letter == 's':
		return compare(in, int64(k.extend(x[0])), int64(k.extend(x[1]))), true
	case name == "setp":
		return compare(in, k.extend(x[0]), k.extend(x[1])), true
	case k.letter == 'f':
		result, ok := computeFloat(name, k.float(x[0]), k.float(x[1]), k.float(x[2]))
		if name == "testp" {
			return uint64(result), true
		}
		return k.round(result), ok
	}
	result, ok := computeInteger(name, in, k.extend(x[0]), k.extend(x[1]), x[2], x[3])
	if in.has("wide") {
		return result, ok
	}
	return kind{'b', k.width}.extend(result), ok
}

func compare[T cmp.Ordered](in *instruction, x, y T) uint64 {
	switch {
	case in.has("eq"):
		return truth(x == y)
	case in.has("ne"):
		return truth(x < y || x > y)
	case in.has("neu"):
		return truth(x != y)
	case in.has("lt"):
		return truth(x < y)
	case in.has("le"):
		return truth(x <= y)
	case in.has("gt"):
		return truth(x > y)
	}
	return truth(x >= y)
}

var roundings = map[string]func(float64) float64{"rmi": math.Floor, "rpi": math.Ceil, "rzi": math.Trunc, "rni": math.RoundToEven}

func convert(in *instruction, x uint64) uint64 {
	to, from := in.firstKind, in.kind
	value := ir.FromStored(scalarTypes[from], x)
	if to.letter != 'f' && math.IsNaN(value.Float()) {
		return unspecified
	}
	for modifier, round := range roundings {
		if in.has(modifier) {
			value = ir.FloatOf(value.T, round(value.Float()))
		}
	}
	return value.To(scalarTypes[to]).Stored()
}

func computeFloat(name string, x, y, z float64) (float64, bool) {
	switch name {
	case "add":
		return x + y, true
	case "sub":
		return x - y, true
	case "mul":
		return x * y, true
	case "div":
		return x / y, true
	case "fma":
		return math.FMA(x, y, z), true
	case "neg":
		return -x, true
	case "abs":
		return math.Abs(x), true
	case "sqrt":
		return math.Sqrt(x), true
	case "copysign":
		return math.Copysign(y, x), true
	case "testp":
		return float64(truth(math.IsNaN(x))), true
	}
	return 0, false
}

func computeInteger(name string, in *instruction, x, y, z, w uint64) (uint64, bool) {
	signed, spare := in.kind.letter == 's', 64-in.kind.width
	less := signed && int64(x) < int64(y) || !signed && x < y
	switch {
	case name == "add":
		return x + y, true
	case name == "sub":
		return x - y, true
	case name == "mul" && in.has("hi"):
		high, _ := bits.Mul64(x, y)
		return high, true
	case name == "mul":
		return x * y, true
	case name == "div" && y == 0:
		return unspecified, true
	case name == "div" && signed:
		return uint64(int64(x) / int64(y)), true
	case name == "div":
		return x / y, true
	case name == "min" && less, name == "max" && !less, name == "abs" && int64(x) >= 0:
		return x, true
	case name == "min", name == "max":
		return y, true
	case name == "neg", name == "abs":
		return -x, true
	case name == "and":
		return x & y, true
	case name == "or":
		return x | y, true
	case name == "xor":
		return x ^ y, true
	case name == "not":
		return ^x, true
	case name == "shl":
		return x << uint32(y), true
	case name == "shr" && signed:
		return uint64(int64(x) >> uint32(y)), true
	case name == "shr":
		return x >> uint32(y), true
	case name == "popc":
		return uint64(bits.OnesCount64(x)), true
	case name == "clz":
		return uint64(bits.LeadingZeros64(x)) - spare, true
	case name == "brev":
		return bits.Reverse64(x) >> spare, true
	case name == "bfe":
		return kind{in.kind.letter, z}.extend(x >> y), true
	case name == "bfi":
		field := (uint64(1)<<w - 1) << uint32(z)
		return y&^field | x<<uint32(z)&field, true
	}
	return 0, false
}

// update returns what an atom or red instruction leaves in memory.
func update(in *instruction, old, x, y uint64) uint64 {
	old, x = in.kind.extend(old), in.kind.extend(x)
	switch {
	case in.has("exch"), in.has("dec") && (old == 0 || old > x):
		return x
	case in.has("cas") && old == x:
		return y
	case in.has("inc") && old >= x:
		return 0
	case in.has("inc"):
		return old + 1
	case in.has("dec"):
		return old - 1
	}
	for _, name := range []string{"add", "min", "max", "and", "or", "xor"} {
		if in.has(name) {
			result, _ := compute(name, in, [4]uint64{old, x})
			return result
		}
	}
	return old
}
