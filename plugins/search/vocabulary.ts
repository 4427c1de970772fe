// The English word lists that hold for any catalog: stop words, abbreviations and verbs.

/** English words that say nothing of what a tool does: grammar, and the phrases that a request is wrapped in. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about after anybody anyone also am an and any anything are as at be because been before being both but by can could d
  did do does doing don e each either else etc for from g had has have having he her here him his how i if in
  into is it its just ll m may me might more most much must my of on onto or other our re s shall she should
  so some somebody someone something such t than that the their them then there these they this those through to too us ve
  very via was we were what when where whether which while who whom whose why will with within would you your
  able assist give hello help hey hi interested kindly know let like looking need please possible provide
  really specific specifically tell thank thanks trying use using want wondering`.split(/\s+/),
);

/** Words that say little. In a catalog of short descriptions they are rare, so BM25 would take them for telling. */
export const VAGUE_WORDS: string = `according all around available based best better certain come comprehensive
  currently detailed different even every few go good great including information just kind lot many no not now
  one only out over particular related relevant sort still sure take thing tool try up various way well work`;

/** Written out in queries and in listings alike, so that either form finds the other. A plural counts too. */
export const ABBREVIATIONS: string = `2fa: two factor authentication, acct: account, addr: address, admin: administrator,
  app: application, appt: appointment, arg: argument, attr: attribute, auth: authentication, avg: average,
  cert: certificate, cfg: configuration, ci: ci continuous integration, cmd: command, conf: configuration,
  config: configuration, cred: credential, db: database, dep: dependency, dept: department, desc: description,
  dev: developer, dir: directory, dm: direct message, doc: document, env: environment, func: function, img: image,
  info: information, js: javascript, k8: kubernetes, lang: language, lib: library, licence: license,
  mfa: multi factor authentication, mr: merge request, msg: message, mtg: meeting, notif: notification, num: number,
  org: organization, organisation: organization, param: parameter, passwd: password, perm: permission, pic: picture,
  pkg: package, pr: pull request, pref: preference, prod: production, proj: project, qty: quantity, ref: reference,
  repo: repository, req: request, spec: specification, src: source, stat: statistics, svc: service,
  sync: synchronize, tmp: temporary, txn: transaction, tz: timezone, var: variable, vm: virtual machine,
  vuln: vulnerability`;

/** Verbs that only look. */
export const READ_VERBS: ReadonlySet<string> =
  setOf(`browse cat check compare count describe diff display download
  enumerate explain export fetch find get grep inspect list load locate look lookup preview print query read recall
  retrieve search see show summarize tell view`);

/** Verbs that change something, wherever they stand in a request. */
export const CHANGE_VERBS: ReadonlySet<string> = setOf(`accept activate add append approve assign attach close
  convert create dismiss edit enable execute generate insert modify publish reject remember rename
  reopen replace rerun reset restart restore retry revert rotate save send set submit synchronize update
  upload upsert write`);

/** Words that ask for a change only at the start of a clause: "merge it", but not "the last merge". */
export const LEADING_CHANGE_VERBS: ReadonlySet<string> =
  setOf(`adjust allow apply archive ask avoid ban block book bookmark
  bump change clone comment configure copy correct define deploy disallow dispatch fix flag follow forbid fork give grant guard hide import
  install invite join kick launch leave link lock make mark merge migrate move mute new notify patch pause pay pin post
  prevent promote propose protect push put raise react recover redeliver register reply request resolve resume reverse run schedule share ship
  spin squash star start store subscribe switch toggle transfer trigger turn undo watch`);

/** Words that ask for a removal, wherever they stand in a request. */
export const REMOVE_VERBS: ReadonlySet<string> =
  setOf(`delete deleting deletion destroy discard erase nuke prune purge
  removal remove removing revoke rid rm uninstall wipe`);

/** Words that ask for a removal only at the start of a clause: "drop the table", but not "a price drop". */
export const LEADING_REMOVE_VERBS: ReadonlySet<string> =
  setOf(`clean cleanup clear del detach drop evict flush forget
  trash truncate withdraw`);

/** Verbs that end or undo something. One API does that with a deletion, and another with an update. */
export const ENDING_VERBS: ReadonlySet<string> = setOf(
  `abort cancel deactivate decline disable halt kill stop terminate
  unassign unban unblock unfollow unlink unlock unpin unpublish unregister unset unstar unsubscribe unwatch`,
);

/** The words that a question starts with. */
export const QUESTION_WORDS: ReadonlySet<string> =
  setOf(`am any anything are can did do does has have how is was were
  what whats when where which who whose why`);

/** The usual values of a `state` or `status` whose schema lists none. */
export const USUAL_STATES: string = 'open closed reopened active inactive resolved completed done';

function setOf(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}
