// Command receiver is the part of a shop that Lapse calls. It keeps stock in
// step with webhooks, and answers the payment check. See docs/integration.md.
//
//	WEBHOOK_SECRET=whsec_… go run ./examples/receiver
package main

import (
	"database/sql"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"lapse/client"
)

//go:embed schema.sql
var schema string

func main() {
	listen := flag.String("listen", "127.0.0.1:9090", "host and port to serve on")
	path := flag.String("db", "shop.db", "the shop's SQLite file")
	flag.Parse()

	s, err := openShop(*path, os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving /webhooks and /payment-check on %s", *listen)
	server := &http.Server{Addr: *listen, Handler: s.routes(), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

type shop struct {
	db       *sql.DB
	receiver *client.Receiver
	provider provider
}

func openShop(path, secret string) (*shop, error) {
	receiver, err := client.NewReceiver(secret)
	if err != nil {
		return nil, fmt.Errorf("WEBHOOK_SECRET: %w", err)
	}
	db, err := sql.Open("sqlite3", "file:"+path+"?_journal_mode=WAL&_synchronous=FULL&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(schema); err != nil {
		return nil, fmt.Errorf("create tables in %s: %w", path, err)
	}
	return &shop{db: db, receiver: receiver, provider: provider{db}}, nil
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhooks", s.receiver.Webhooks(s.webhook))
	mux.Handle("POST /payment-check", s.receiver.PaymentCheck(s.paymentCheck))
	return mux
}
