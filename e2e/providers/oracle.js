// A second opinion on signatures, from the providers' Node SDKs. It makes no call.
// It reads one job as JSON from standard input, and writes the result as JSON.
import {readFileSync} from "node:fs";
import {AlipaySdk} from "alipay-sdk";
import Stripe from "stripe";
import wechatpay from "wechatpay-axios-plugin";

const {Aes, Formatter, Rsa} = wechatpay;
const job = JSON.parse(readFileSync(0, "utf8"));
const alipay = () => new AlipaySdk({appId: job.appId, keyType: "PKCS8", privateKey: job.privateKey, alipayPublicKey: job.publicKey});

const tasks = {
  stripeVerify: () => Stripe.webhooks.constructEvent(job.body, job.signature, job.secret).type,
  stripeSign: () => Stripe.webhooks.generateTestHeaderString({payload: job.body, secret: job.secret}),

  alipayVerifyNotice: () => alipay().checkNotifySignV2(Object.fromEntries(new URLSearchParams(job.body))),
  alipayVerifyAnswer: () => {
    alipay().checkResponseSign(job.body, "alipay_trade_query_response", JSON.parse(job.body).sign, "");
    return true;
  },
  // It signs the fields of a query again, and returns the whole form.
  alipaySignQuery: () => {
    const form = new URLSearchParams(job.body);
    return alipay().sdkExecute("alipay.trade.query", {
      bizContent: JSON.parse(form.get("biz_content")), timestamp: form.get("timestamp"), format: form.get("format"),
    });
  },

  wechatVerifyRequest: () => {
    const field = (name) => job.signature.match(new RegExp(`${name}="([^"]*)"`))[1];
    const message = Formatter.request(job.method, job.uri, field("timestamp"), field("nonce_str"), job.body);
    return Rsa.verify(message, field("signature"), job.publicKey);
  },
  wechatReadNotice: () => {
    const {ciphertext, nonce, associated_data: data} = JSON.parse(job.body).resource;
    return Rsa.verify(Formatter.response(job.timestamp, job.nonce, job.body), job.signature, job.publicKey) && Aes.AesGcm.decrypt(ciphertext, job.secret, nonce, data);
  },
  wechatMakeNotice: () => {
    const nonce = Formatter.nonce(12);
    const body = JSON.stringify({
      id: nonce, event_type: "TRANSACTION.SUCCESS", resource_type: "encrypt-resource",
      resource: {algorithm: "AEAD_AES_256_GCM", nonce, associated_data: "", ciphertext: Aes.AesGcm.encrypt(job.body, job.secret, nonce, "")},
    });
    return [body, Rsa.sign(Formatter.response(job.timestamp, job.nonce, body), job.privateKey)];
  },
};
console.log(JSON.stringify(tasks[job.task]()));
