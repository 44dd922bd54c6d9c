package libm

import (
	"math"
	"math/bits"
)

// Each of these becomes one PTX instruction, except horner, which becomes one
// for each coefficient.

func fma(x, y, z float64) float64      { return math.FMA(x, y, z) }
func sqrt(x float64) float64           { return math.Sqrt(x) }
func abs(x float64) float64            { return math.Abs(x) }
func floor(x float64) float64          { return math.Floor(x) }
func rint(x float64) float64           { return math.RoundToEven(x) }
func signOnto(sign, x float64) float64 { return math.Copysign(x, sign) }
func isNaN(x float64) bool             { return math.IsNaN(x) }
func toBits(x float64) uint64          { return math.Float64bits(x) }
func fromBits(x uint64) float64        { return math.Float64frombits(x) }

func mulHigh(x, y uint64) uint64 {
	high, _ := bits.Mul64(x, y)
	return high
}

// horner evaluates a polynomial, given its coefficients from the constant up.
func horner(x float64, coefficients ...float64) float64 {
	last := len(coefficients) - 1
	sum := coefficients[last]
	for i := last - 1; i >= 0; i-- {
		sum = fma(sum, x, coefficients[i])
	}
	return sum
}
