// An OpenID Connect provider that Lapse's authors did not write. Only its pages are ours, as its own load a font from the network.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";

const { PORT, ISSUER, CLIENT_SECRET, REDIRECT_URL, CLAIMS_IN_ID_TOKEN } = process.env;

const people = {
  olga: { name: "Olga Ops", groups: ["everyone", "care", "ops"] },
  carl: { name: "Carl <b>小李", groups: ["care"] },
  fina: { preferred_username: "fina", groups: "finance" },
  nils: { name: "Nils Nobody", groups: ["everyone"] },
};

const page = (body) => `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Provider</title>${body}`;

const provider = new Provider(ISSUER, {
  clients: [{ client_id: "lapse", client_secret: CLIENT_SECRET, redirect_uris: [REDIRECT_URL] }],
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  claims: { profile: ["name", "preferred_username"], groups: ["groups"] },
  // To conform is to give these claims only from userinfo.
  conformIdTokenClaims: !CLAIMS_IN_ID_TOKEN,
  features: { devInteractions: { enabled: false }, userinfo: { enabled: !CLAIMS_IN_ID_TOKEN } },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope(oidc.params.scope);
    await grant.save();
    return grant;
  },
  renderError(ctx, error) {
    ctx.type = "text";
    ctx.body = JSON.stringify(error);
  },
});

provider.use(async (ctx, next) => {
  if (!ctx.path.startsWith("/interaction/")) return next();
  const { as } = ctx.query;
  if (!as) {
    ctx.body = page([...Object.keys(people), "cancel"].map((name) => `<p><a id="${name}" href="?as=${name}">${name}</a>`).join(""));
    return;
  }
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, as === "cancel" ? { error: "access_denied" } : { login: { accountId: as } }));
});

provider.listen(PORT, "127.0.0.1", () => console.log("listening"));
