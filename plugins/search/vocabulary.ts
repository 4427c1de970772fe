/** English words that say nothing of what a tool does: grammar, and the phrases that a request is wrapped in. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about after also am an and any anything are as at be because been before being both but by can could d
  did do does doing don e each either else etc for from g had has have having he her here him his how i if in
  into is it its just ll m may me might more most much must my of on onto or other our re s shall she should
  so some something such t than that the their them then there these they this those through to too us ve
  very via was we were what when where whether which while who whom whose why will with within would you your
  able assist give hello help hey hi interested kindly know let like looking need please possible provide
  really specific specifically tell thank thanks trying use using want wondering`.split(/\s+/),
);

/** Words that say little. In a catalog of short descriptions they are rare, so BM25 would take them for telling. */
export const VAGUE_WORDS: string = `according all around available based best better certain come comprehensive
  currently detailed different even every few go good great including information just kind lot many no not now
  one only out over particular related relevant sort still sure take thing tool try up various way well work`;

/** The words of a row stand in for one another. A row holds for tools in general, never for one product. */
export const SYNONYMS: readonly string[] = [
  // What tools do
  'create add new make insert generate',
  'get read fetch retrieve show view load see',
  'list show enumerate browse',
  'update edit modify change patch set',
  'delete remove drop erase destroy clear',
  'search find lookup query locate',
  'run execute trigger start launch invoke',
  'stop cancel abort terminate kill',
  'send post publish submit',
  'write save store',
  'copy duplicate clone',
  'approve accept',
  'reject decline deny',
  'convert transform',
  'calculate compute',
  'summarize summarise summary',
  'analyze analyse analysis',
  'recommend suggest',
  'choose select pick',
  'check verify validate',
  'monitor watch track',
  'buy purchase shop',
  'book reserve',
  // What they do it to
  'latest newest recent',
  'directory folder dir',
  'image picture photo pic',
  'chart graph plot diagram',
  'issue ticket bug',
  'task todo',
  'user member person people',
  'company business',
  'customer client',
  'price cost',
  'job career',
  'trip travel',
  'movie film',
  'music song',
  'car vehicle',
  'house home',
  'place location',
  'url link',
  'website site webpage',
  'web internet online',
  // Short forms
  'repository repo',
  'database db',
  'organization organisation org',
  'configuration config settings preferences',
  'documentation docs',
  'environment env',
  'variable var',
  'information info details',
  'statistics stats',
  'message msg',
  'email mail',
  'application app',
  'authentication auth login',
  'javascript js',
  'kubernetes k8s',
];

/** Short forms of several words. A query that has one is also searched for those words. */
export const ABBREVIATIONS: ReadonlyMap<string, readonly string[]> = new Map([
  ['pr', ['pull', 'request']],
  ['mr', ['merge', 'request']],
  ['dm', ['direct', 'message']],
  ['vm', ['virtual', 'machine']],
]);
