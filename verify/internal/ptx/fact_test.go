package ptx

import (
	"math"
	"math/rand/v2"
	"testing"

	"kcheck/internal/ir"
)

func (f fact) admits(c ir.Const) bool {
	return f.low <= c.Int() && c.Int() <= f.high && factOf(c).zeros >= f.zeros
}

// A wrong fact would narrow an index that does not fit, so each is tried against
// the values that it was joined from.
func TestFactsAreSound(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(t ir.Type) (ir.Const, fact) {
		var values [3]ir.Const
		for i := range values {
			near := []int64{0, 0, 0, 0, 64, 1 << 31, -1 << 31, 1 << 32, 1 << 62, math.MinInt64}[random.IntN(10)]
			values[i] = ir.Int(near + (random.Int64N(8)-2)<<random.IntN(4)).To(t)
		}
		if random.IntN(4) == 0 {
			return values[0], factOf(values[0])
		}
		return values[0], factOf(values[0]).join(factOf(values[1])).join(factOf(values[2]))
	}
	for range 20000 {
		typ, to := ir.Bool+ir.Type(random.IntN(int(ir.U64))), ir.Bool+ir.Type(random.IntN(int(ir.F64)))
		x, ofX := draw(typ)
		y, ofY := draw(typ)
		if f := convertFact(to, typ, ofX); !f.admits(x.To(to)) {
			t.Fatalf("%v in %v as %v is not in %v", x, ofX, to, f)
		}
		for op := ir.Add; op <= ir.Ge; op++ {
			if op == ir.Div || typ == ir.Bool && (op < ir.And || op == ir.Shl || op == ir.Shr) {
				continue
			}
			if f := binaryFact(op, typ, ofX, ofY); !f.admits(ir.Apply(op, x, y)) {
				t.Fatalf("operator %v on %v in %v and %v in %v is not in %v", op, x, ofX, y, ofY, f)
			}
		}
	}
}
