package ptx

import (
	"encoding/binary"
	"fmt"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// The ledger is where a kernel records what it saw. It is made of 64-bit words:
// this header, and then a tally for each probe and each kind of stop.
const (
	haltWord = iota // set by the alarm, and by a thread that will never finish
	gridCounterWord
	gridGenerationWord
	headerWords
)

// The words of a tally. Their order, and the key, are also known to runtime.ptx.
const (
	countWord = iota
	threadsWord
	keyWord
	firstValueWord

	threadBits    = 48 // of a key: the thread's number, inverted, above a piece of a value
	pieceBits     = 64 - threadBits
	wordsPerValue = 64 / pieceBits
)

// A stop is a way for a thread to end that only a GPU has. Its tally follows
// the probes', and has one value: the index of the instruction.
type stop int

const (
	stuckGrid stop = iota
	misalignedAtomic
	stopCount
)

// tallyWords returns the size of each tally, which is the same for all.
func tallyWords(program *flat.Program) int {
	values := 1
	for i := range program.Probes {
		values = max(values, program.Probes[i].Values)
	}
	return firstValueWord + wordsPerValue*values
}

// LedgerSize returns the bytes of ledger that a program needs.
func LedgerSize(program *flat.Program) int64 {
	return int64(8 * (headerWords + tallyWords(program)*(len(program.Probes)+int(stopCount))))
}

// Alarmed reports whether a screening run failed a check.
func Alarmed(ledger []byte) bool { return readWord(ledger, haltWord) != 0 }

func readWord(ledger []byte, index int) uint64 { return binary.LittleEndian.Uint64(ledger[8*index:]) }

// Outcome reads the ledger and the marks that a run left.
func Outcome(program *flat.Program, run *model.Run, ledger, marks []byte) *model.Outcome {
	var tallies []flat.Tally
	for words := range slices.Chunk(ledger[8*headerWords:], 8*tallyWords(program)) {
		tallies = append(tallies, readTally(words))
	}
	probes := len(program.Probes)
	outcome := program.Outcome(run, tallies[:probes], marks)
	for kind, tally := range tallies[probes:] {
		if tally.Threads == 0 {
			continue
		}
		in, thread := &program.Code[tally.Values[0]], run.ThreadAt(tally.Thread)
		switch {
		case stop(kind) == stuckGrid && outcome.Timeout == nil:
			outcome.Timeout = &model.Stop{Site: in.Stmt.(*ir.Barrier).Site, Reason: "some threads never reached this grid barrier", Thread: thread}
		case stop(kind) == misalignedAtomic && outcome.Unsupported == nil:
			outcome.Unsupported = &model.Stop{Site: in.Access.Site, Reason: "an atomic on a misaligned element", Thread: thread}
		}
	}
	return outcome
}

func readTally(words []byte) flat.Tally {
	tally := flat.Tally{
		Count: int64(readWord(words, countWord)), Threads: int64(readWord(words, threadsWord)),
		Thread: int64(^readWord(words, keyWord) >> pieceBits),
	}
	for pieces := range slices.Chunk(words[8*firstValueWord:], 8*wordsPerValue) {
		var bits uint64
		for i := range wordsPerValue {
			bits |= readWord(pieces, i) % (1 << pieceBits) << (i * pieceBits)
		}
		tally.Values = append(tally.Values, int64(bits))
	}
	return tally
}

func (k *kernel) ledgerWord(index int) place {
	return k.offset(place{"global", k.param(ledgerParam, ir.I64)}, int64(8*index))
}

func (k *kernel) tally(probe int) place { return k.ledgerWord(headerWords + probe*k.tallyWords) }

// poll reads a word of the header that other threads may be changing.
func (k *kernel) poll(index int) value {
	return k.compute(ir.U64, "ld.volatile.global.u64", k.ledgerWord(index))
}

func (k *kernel) halted() value { return k.convert(ir.Bool, k.poll(haltWord)) }
func (k *kernel) halt()         { k.emit("st.volatile.global.u64", k.ledgerWord(haltWord), 1) }

func (k *kernel) count(probe int) { k.emit("red.global.add.u64", k.tally(probe), 1) }

func (k *kernel) report(probe int, values ...value) {
	const scratch = "report_values"
	if !k.declared[scratch] {
		k.declared[scratch] = true
		k.emit(fmt.Sprintf(".local .align 8 .b64 %s[%d]", scratch, k.tallyWords/wordsPerValue))
	}
	start := k.compute(ir.U32, "mov.u32", scratch)
	for i, v := range values {
		k.emit("st.local.u64", fmt.Sprintf("[%s+%d]", start, 8*i), v)
	}
	k.call(0, "report", k.tally(probe).address, k.key, start, number(ir.U32, int64(8*len(values))))
	if probes := k.program.Probes; probe < len(probes) && probes[probe].Kind == flat.OutOfFuel {
		k.halt()
	}
}

// threadKey computes the key under which this thread reports.
func (k *kernel) threadKey() value {
	first := k.binary(ir.Mul, k.linear(ir.BlockIdx, k.run.Grid), integer(k.run.Block.Count()))
	thread := k.binary(ir.Add, first, k.linear(ir.ThreadIdx, k.run.Block))
	return k.binary(ir.Shl, k.unary(ir.Not, thread), integer(pieceBits))
}

// stop ends the thread at a statement, and says why.
func (k *kernel) stop(kind stop, at ir.Stmt) {
	if !k.screen {
		index := slices.IndexFunc(k.program.Code, func(in flat.Instr) bool { return in.Stmt == at })
		k.report(len(k.program.Probes)+int(kind), integer(int64(index)))
	}
	if k.screen || kind == stuckGrid {
		k.emit("bra", alarmLabel)
	} else {
		k.emit("bra", exitLabel)
	}
}
