package solver

// A rowIndex remembers the latest row with each hash, or forgets it: a miss
// only leaves a redundant row. Unlike a map, it is emptied in constant time.
type rowIndex struct {
	slots      [512]slot
	generation uint32
}

type slot struct {
	generation uint32
	row        int32
}

func (x *rowIndex) reset() { x.generation++ }

func (x *rowIndex) slot(hash uint64) *slot { return &x.slots[hash>>55] }

func (x *rowIndex) set(hash uint64, row int32) { *x.slot(hash) = slot{x.generation, row} }

// get returns a row that may have the hash, or -1.
func (x *rowIndex) get(hash uint64) int32 {
	if s := x.slot(hash); s.generation == x.generation {
		return s.row
	}
	return -1
}
