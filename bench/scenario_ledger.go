package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func ledgerTitle(opts options) string {
	return fmt.Sprintf("The ledger of %s orders of 30 days, as one CSV file", grouped(float64(opts.stored), 0))
}

func monthlyLedger(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	err = r.withMonth(ctx, c, func(l *lapse, days string) error {
		var wantRows, wantSum int64
		for n := range r.stored {
			if n%10 < 6 || n%10 > 6 && n%100 < 10 {
				wantRows, wantSum = wantRows+1, wantSum+12900
			}
			if n%10 == 0 {
				wantRows, wantSum = wantRows+1, wantSum-2900
			}
		}
		idle, _ := l.server.peakMB()
		began := time.Now()
		rows, sum, err := l.api.addUpLedger(ctx, days)
		if err == nil && (rows != wantRows || sum != wantSum) {
			err = fmt.Errorf("the ledger has %d rows that come to %d, not %d and %d", rows, sum, wantRows, wantSum)
		}
		peak, _ := l.server.peakMB()
		figures = []figure{
			{metric{name: "Rows"}, float64(rows)}, {metric{name: "Time", unit: "s", decimals: 1}, time.Since(began).Seconds()},
			{metric{name: "Peak memory before", unit: "MB"}, idle}, {metric{name: "Peak memory after", unit: "MB"}, peak},
		}
		return err
	})
	return figures, err
}

func (c client) addUpLedger(ctx context.Context, days string) (rows, sum int64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/v1/admin/ledger?format=csv&"+days, nil)
	if err != nil {
		return 0, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan(); lines.Scan(); rows++ {
		cells := strings.Split(lines.Text()+",,", ",")
		amount, err := strconv.ParseInt(cells[2], 10, 64)
		if sum += amount; err != nil {
			return 0, 0, fmt.Errorf("the ledger has the row %q", lines.Text())
		}
	}
	return rows, sum, lines.Err()
}
