package alipay

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	sdk "github.com/smartwalle/alipay/v3"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// ReadNotice sets no limit on a notice's age: Alipay repeats one for a day without signing it anew.
func (p *provider) ReadNotice(_ http.Header, body []byte) (notice payment.Notice, err error) {
	form, err := url.ParseQuery(string(body))
	switch {
	case err != nil || !p.isSigned(form):
		return notice, errors.New("its signature does not fit public_key or alipay_certificate")
	case form.Get("app_id") != p.appID:
		return notice, errors.New("it is for another app_id")
	case form.Get("trade_status") == "":
		return notice, nil
	case form.Get("seller_id") != p.sellerID:
		return notice, errors.New("it is for another seller_id")
	}
	// refund_fee is the sum of all refunds so far.
	refunded, _ := parseYuan(form.Get("refund_fee"))
	reference, wasRefunded := form.Get("out_trade_no"), form.Get("gmt_refund") != "" || refunded > 0
	notice = payment.Notice{OrderIDs: []string{reference}, AboutRefund: wasRefunded || form.Get("out_biz_no") != ""}
	said := trade{sdk.TradeStatus(form.Get("trade_status")), reference, form.Get("trade_no"), form.Get("total_amount"), form.Get("trans_currency"), form.Get("gmt_payment")}
	switch {
	case wasRefunded:
		said.status = sdk.TradeStatusSuccess
		notice.Report, err = said.report()
		notice.Report.Said, notice.Report.Charge.Returned = form.Get("trade_status")+"; refunded", order.Returned{AmountRefunded: refunded, HasRefunds: true}
		if key := form.Get("out_biz_no"); key != "" {
			notice.Report.Refunds = []order.RefundReport{{State: order.RefundDone, Reference: key}}
		}
	case notice.AboutRefund:
		notice.Report = order.TradeReport{Said: form.Get("trade_status"), Charge: order.Charge{Reference: reference}}
	default:
		notice.Report, err = said.report()
	}
	return notice, err
}

// isSigned takes a signature with or without the empty fields, as Alipay's own SDKs disagree on those.
func (p *provider) isSigned(form url.Values) bool {
	form.Del("alipay_cert_sn") // It is not signed, and would make the SDK look for another key.
	filled := maps.Clone(form)
	maps.DeleteFunc(filled, func(name string, _ []string) bool { return form.Get(name) == "" })
	return p.client.VerifySign(context.Background(), form) == nil || len(filled) < len(form) && p.client.VerifySign(context.Background(), filled) == nil
}

func (p *provider) Answer(taken bool, _ string) payment.Reply {
	if taken {
		return payment.Reply{ContentType: "text/plain", Body: "success"}
	}
	return payment.Reply{ContentType: "text/plain", Body: "fail"}
}
