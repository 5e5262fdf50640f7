package expr

import (
	"hash/maphash"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/kytop/kytop/kube/internal/match"
)

// A limit for each evaluation is not enough, as there can be many rules and many objects.
const (
	// Any evaluation may spend ordinaryWork, and read its own text and its object ordinaryReads times.
	ordinaryWork  = 128 << 10
	ordinaryReads = 8
	// scantWork is for conditions that overran before. It still lets a simple one decide ahead of the costly one.
	scantWork = 4 << 10
	// Work beyond the ordinary comes out of a reserve, which fills again at a small share of one core.
	fullReserve     = 16 * mostWork
	refillPerSecond = mostWork / 2
)

// reserve rations the costly evaluations of the whole process. It can turn an answer into unknown, and never into another answer.
type reserve struct {
	mutex   sync.Mutex
	now     func() time.Time
	drawn   float64
	drawnAt time.Time
	// overran has the sums of the conditions that last ended over their limit.
	overran *lru.Cache
}

func newReserve(now func() time.Time) *reserve {
	return &reserve{now: now, overran: lru.New(compiledKept)}
}

var sharedReserve = newReserve(time.Now)

// job is one evaluation, as far as the reserve has to know it.
type job struct {
	// sum tells its conditions from others.
	sum uint64
	// size is that of the conditions and of the object, in bytes.
	size int
}

func (j job) ordinary() int { return min(ordinaryWork+product(ordinaryReads, j.size), mostWork) }

// open gives a job its budget. Conditions that overran leave half of the reserve to the others.
func (r *reserve) open(j job) *budget {
	_, overran := r.overran.Get(j.sum)
	switch left := r.left(); {
	case overran && left < fullReserve/2:
		return &budget{limit: scantWork}
	case left < mostWork:
		return &budget{limit: j.ordinary()}
	}
	return &budget{limit: mostWork}
}

func (r *reserve) settle(j job, b *budget) {
	switch {
	case b.limit == scantWork:
	case b.overdrawn():
		r.overran.Add(j.sum, nil)
		r.draw(b.limit)
	case b.spent > j.ordinary():
		r.draw(b.spent - j.ordinary())
	}
}

func (r *reserve) left() float64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := r.now()
	r.drawn = max(r.drawn-max(now.Sub(r.drawnAt).Seconds(), 0)*refillPerSecond, 0)
	r.drawnAt = now
	return fullReserve - r.drawn
}

// draw adds nothing for the time that the work took. On a slow machine, that could pay for the next such work.
func (r *reserve) draw(work int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.drawn, r.drawnAt = min(r.drawn+float64(work), fullReserve), r.now()
}

var jobSeed = maphash.MakeSeed()

func jobOn(subject Subject) job {
	if subject.Object == nil {
		return job{}
	}
	return job{size: subject.Object.size}
}

func (j job) with(sum uint64, size int) job {
	return job{sum: j.sum*31 + sum, size: j.size + size}
}

func (j job) withText(text string) job { return j.with(maphash.String(jobSeed, text), len(text)) }

func (j job) withJSON(raw []byte) job { return j.with(maphash.Bytes(jobSeed, raw), len(raw)) }

func (j job) withExpressions(expressions []match.Expression) job {
	for _, each := range expressions {
		j = j.withText(each.Expression)
	}
	return j
}

func (j job) withComparisons(comparisons []match.Comparison) job {
	for _, each := range comparisons {
		j = j.withJSON(each.Key).withJSON(each.Value)
	}
	return j
}

func (j job) withContext(context []match.ContextEntry) job {
	for _, entry := range context {
		if variable := entry.Variable; variable != nil {
			j = j.withText(variable.JMESPath).withJSON(variable.Value).withJSON(variable.Default)
		}
	}
	return j
}
