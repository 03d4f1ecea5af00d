package shop

import (
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lapse/client"
)

const (
	// SaleSize is how many orders a flash sale takes. None is ever paid.
	SaleSize = 10_000
	// SalePrefix starts the id of each.
	SalePrefix = IDPrefix + "sale-"
	saleBuyers = 64
	// The first orders measure the machine, so that the deadline leaves time to place the rest.
	saleSample  = 1000
	longestSale = 5 * time.Minute
)

// Sale is how the latest flash sale stands. It has stock of its own.
type Sale struct {
	Prefix           string // of its orders' ids
	Deadline         time.Time
	Placed, Returned int
}

// OpenSale forgets the last sale, and returns the prefix of the next one's ids.
func (s *Shop) OpenSale() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sale, s.returned = Sale{Prefix: SalePrefix + strings.ToLower(rand.Text()[:6]) + "-"}, make([]bool, SaleSize)
	return s.sale.Prefix
}

// PlaceSale places the sale's orders, all with one deadline. They have no
// trades, so Lapse closes them in batches.
func (s *Shop) PlaceSale(ctx context.Context) error {
	prefix, began := s.Sale().Prefix, time.Now()
	expiresAt := began.Add(longestSale)
	place := func(ctx context.Context, id string) error {
		o := client.NewOrder{ID: id, CustomerID: Customer, Amount: price, Currency: "CNY", ExpiresAt: expiresAt}
		_, err := s.lapse.CreateOrder(ctx, o)
		if client.StatusOf(err) == http.StatusUnprocessableEntity {
			// The machine has slowed down, and the deadline has passed.
			o.ExpiresAt, o.Timeout = time.Time{}, client.Duration(time.Millisecond)
			_, err = s.lapse.CreateOrder(ctx, o)
		}
		if err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.sale.Placed++
		}
		return err
	}
	if err := forEach(ctx, prefix, 0, saleSample, place); err != nil {
		return err
	}

	needed := time.Since(began) * SaleSize / saleSample
	expiresAt = time.Now().Add(min(needed+3*time.Second, longestSale/2)).Truncate(time.Second)
	s.mu.Lock()
	s.sale.Deadline = expiresAt
	s.mu.Unlock()
	err := forEach(ctx, prefix, 0, saleSample, func(ctx context.Context, id string) error {
		_, err := s.lapse.MoveDeadline(ctx, id, client.NewTerms{Deadline: client.Deadline{ExpiresAt: expiresAt}})
		return err
	})
	if err != nil {
		return err
	}
	return forEach(ctx, prefix, saleSample, SaleSize, place)
}

func forEach(ctx context.Context, prefix string, from, to int, do func(ctx context.Context, id string) error) error {
	buyers, ctx := errgroup.WithContext(ctx)
	buyers.SetLimit(saleBuyers)
	for n := from; n < to; n++ {
		buyers.Go(func() error { return do(ctx, prefix+strconv.Itoa(n)) })
	}
	return buyers.Wait()
}

// returnToSale releases a closed order's tin, once.
func (s *Shop) returnToSale(o client.Order) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	number, inSale := strings.CutPrefix(o.ID, s.sale.Prefix)
	n, err := strconv.Atoi(number)
	if !inSale || err != nil || n < 0 || n >= len(s.returned) || s.returned[n] || o.Status != client.Closed {
		return false
	}
	s.returned[n] = true
	s.sale.Returned++
	return true
}

// Sale returns how the latest flash sale stands.
func (s *Shop) Sale() Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sale
}
