#include "reports/redact.h"
#include "tests/unit/support.h"

/* In these, § stands for the secret. */
static const char *const secrets[] = {
    "java -Xmx1g -Djavax.net.ssl.keyStorePassword=§ -Xms1g org.example.Main",
    "-Dpassword=§ org.apache.flink.yarn.YarnTaskExecutorRunner",
    "-D s3.secret-key=§ -D taskmanager.memory.process.size=4g",
    "-Ds3.access-key='§' -Xmx1g",
    "exec /bin/bash -c \"java -Ddb.password=\\\"§\\\" -Xmx2g\"",
    "export OPTS=\"-Dpassword=§ -Xmx1g\"",
    "export OPTS=\"-Xmx1g -Dpassword=§\"",
    "export AWS_SECRET_ACCESS_KEY=\"§\"",
    "export KEYSTORE_PASSWORD=${KEYSTORE_PASSWORD:-\"§\"}",
    "MYSQL_PWD=§",
    "exec /bin/bash -c 'java -Ddb.password='\\''§'\\'' -Xmx1g'",
    "\t|- 75 74 74 74 (java) 18 1 9194754048 37223 java -Xmx1g --db-password § --parallelism 4",
    "jvm_args: -Xmx1g -Dfs.azure.account.key.store.blob.core.windows.net=§ -Xss1m",
    "args [--token, §, --verbose]",
    "$internal.application.program-args: --user;bob;--password;§;--rate;5",
    "run --password \\\n  § \\\n  --rate 5",
    "args:\n- --password\n- §\n- --rate",
    "INFO  Runner  [] -     ****** (sensitive information)\nINFO  Runner  [] -     §\nINFO  Runner  [] -     --rate",
    "s3.secret-key: §\r\ntaskmanager.memory.process.size: 4g\r\n",
    "s3:\n  access:\n    key: §\n  endpoint: example.org\ntaskmanager:\n  memory:\n    process:\n      size: 4g\n",
    "password: '§'",
    "password: |\n  §\nnext: 1",
    "password:\n  §\nnext: 1",
    "env.java.opts.all: -Xmx3g -Dtoken=§ -XX:MaxDirectMemorySize=1g",
    "<property><name>fs.s3a.secret.key</name><value>§</value></property>",
    "<name>ssl.server.keystore.password</name>\n<value>\n§\n</value>\n<name>a</name><value>1</value>",
    "<password>§</password>",
    "<value>jdbc:mysql://db/x?user=a&amp;password=§&amp;ssl=1</value>",
    "jdbc:postgresql://db:5432/x?user=a&password=§&ssl=true failed",
    "jdbc:sqlserver://db;user=a;pwd=§;encrypt=true",
    "jdbc:oracle:thin:scott/§@db:1521:orcl",
    "cannot open https://bob:§@example.org:8443/a@b",
    "s3a://key:§@bucket/path",
    "https://store.example.org/a?sv=1&sig=§",
    "sasl.jaas.config: org.apache.kafka.PlainLoginModule required username=\"bob\" password=\"§\";",
    "properties.sasl.jaas.config: §",
    "> Authorization: Bearer §",
    "Authorization: Basic §",
    "INFO [] - Loading configuration property: s3.access-key, §",
    "INFO [] - Loading dynamic configuration property: metrics.reporter.x.apikey, §",
    "WITH ('connector' = 'jdbc', 'password' = '§', 'table' = 't')",
    "{\"user\":\"bob\",\"apiKey\":\"§\",\"size\":1}",
    "{\"log\":\"{\\\"password\\\": \\\"§\\\"}\"}",
    "Config{user=bob, password=§, size=1}",
    "\tssl.key.password = §",
    "(spark.hadoop.fs.s3a.secret.key,§)",
    "WARN login failed, password: § (attempt 2)",
    "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\nafter",
    "containerized.taskmanager.env.AWS_SECRET_ACCESS_KEY: §",
    "containerized.master.env.DbToken: §",
    "javax.jdo.option.ConnectionPassword: §",
    "'properties.sasl.jaas.config' = 'org.apache.kafka.PlainLoginModule required username=''bob'' password=''§'';'",
    "env.java.opts.all: '-Xmx1g -Ddb.password=''§'' -Xss1m'",
    "sasl.jaas.config=org.apache.kafka.PlainLoginModule required username\\=\"bob\" password\\=\"§\";",
    "KafkaServer {\n  org.apache.kafka.PlainLoginModule required\n  user_alice=\"§\";\n};\nuser_id=7",
    "Value not specified for key '§' in JAAS config",
    "ssl.keystore.key=§",
    "pulsar.client.authParamMap: §",
    "hadoop.zk.auth=§",
    "spark.hadoop.fs.s3a.secret.key   §",
    "url=jdbc\\:mysql\\://db/x?user\\=a&password\\=§",
    "jdbc:databricks://db:443;UID=token;PWD=§",
    "jdbc:sqlserver://db;password={§};encrypt=true",
    "jdbc%3Amysql%3A%2F%2Fdb%3Fuser%3Da%26password%3D§",
    "db?user\\u003da\\u0026password\\u003d§",
    "{\\u0022password\\u0022:\\u0022§\\u0022}",
    "http://influx:8086/write?db=a&u=bob&p=§&precision=s",
    "-Dmysqlpwd=§ -Xmx1g",
    "-Ddb.pass2=§ -Xmx1g",
    "-Dpassword.source=§ -Xmx1g",
    "-Dpasswords[0]=§ -Xmx1g",
    "--ak a --sk § --rate 5",
    "-Xmx1g\n--password\n§\n-Xms1g",
    "beeline -u jdbc:hive2://db:10000/x;ssl=true -n bob -p § -e x",
    "mysql -h db -uroot -p§ orders",
    "curl -s -u bob:§ https://example.org",
    "headers={Authorization=Basic §, Host=a}",
    "{\"Authorization\": [\"§\"], \"Host\": [\"a\"]}",
    "<property name=\"fs.s3a.secret.key\" value=\"§\"/>",
    "<entry key=\"db.password\">§</entry>",
    "[{\"key\":\"s3.access-key\",\"value\":\"§\"},{\"key\":\"a\",\"value\":\"1\"}]",
    "- name: DB_PASSWORD\n  value: §\n- name: A\n  value: 1",
    "'password' =\n  '§',\n'table' = 't'",
    "`password` = '§'",
    "props.put(\"password\", \"§\");",
    ".username(\"bob\").password(\"§\").build()",
    "CREATE USER bob IDENTIFIED BY '§'",
    "CREATE USER bob WITH PASSWORD '§'",
    "INFO [] - user: bob, pwd:§",
    "INFO [] - Secret Key: §",
    "INFO [] - AccessKey: §",
    "-----BEGIN EC PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,AB\n\n§\n-----END EC PRIVATE KEY-----",
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n§\n-----END PGP PRIVATE KEY BLOCK-----",
    "INFO [] - \u5bc6\u7801\uff1a§",
    "<property><value>§</value><name>fs.s3a.secret.key</name></property><property><value>4g</value><name>a</name>",
    "<value>1</value></property>\n<property>\n<value>\n§\n</value>\n<final>true</final>\n<name>a.password</name>",
    "<name>\na.password\n</name>\n<value>§</value>",
    "<property value=\"1\" name=\"a\"/><property value=\"§\" name=\"db.password\"/>",
    "[{\"key\":\"a\",\"value\":\"1\"},{\"value\":\"§\",\"key\":\"db.password\"}]",
    "{\n  \"value\": \"§\",\n  \"name\": \"db.password\"\n}",
    "- name: A\n  value: 1\n- value: §\n  name: DB_PASSWORD",
    "INFO key=a value=1\nINFO Key: db.password, Value: §",
    "Could not parse value '§' for key 's3.secret-key'.",
    "Invalid value § for configuration ssl.key.password",
    "<ns:password>§</ns:password>",
    "<credentials>\n<user>bob</user>\n<password type=\"plain\">\n§\n</password>",
    "&lt;password&gt;§&lt;/password&gt;",
    "INFO [] - got token: § for bob",
    "INFO [] - {user: bob, credential: §, id: 4}",
    "INFO [] - using token '§' for bob",
    "INFO [] - the password is: §",
    "INFO [] - db.password ==> §",
    "| db.password | § |",
    "DEBUG >> \"Authorization: §[\\r][\\n]\"",
    "DEBUG >> Authorization: OSS §",
    "Config{token=§,fetch_size=1}",
    "jdbc:mysql://db/x?password=§&serverTimezone=UTC",
    "https://example.org/back?code=§&state=1",
    "SharedAccessSignature=§;BlobEndpoint=x",
    "setenv DB_PASSWORD §",
    "redis-cli -h a -a § ping",
    "docker login -u bob -p § example.org",
    "sqlplus -S scott/§@orcl",
    "curl --user=bob:§ https://example.org",
    "dial bob:§@tcp(db:3306)/x",
    "acl digest:bob:§ failed",
    "conf.set('db.password', '§')",
    ".withToken(\"§\")",
    "new BasicAWSCredentials(\"id\", \"§\")",
    "val password: String = \"§\"",
    "ALTER USER bob IDENTIFIED WITH ed25519 BY \"§\"",
    "passwords:\n- §\nnext: 1",
    "\"passwords\": [\n  §\n],",
    "hmac.key=§",
    "(password,§)",
    "failed: {\n \"secrets\" : [ {\n \"v\" : \"REDACTED\"\n }, {\n \"v\" : \"§\"\n } ],\n \"user\" : \"bob\"\n}",
    "\"tokens\": [\n\"REDACTED\",\n\"§\"\n],\n\"user\": \"bob\"",
    "\"tokens\": [\n\"§\",\n2026-12-25 03:00:00,000 INFO \"the next record\"",
    "cut short: \"tokens\": [\n{\"message\": \"the next record\", \"password\": \"§\"}",
    "It was refused with these passwords:\n  - REDACTED\n  - §\nand then\n  - stays",
    "token=§=java.lang.OutOfMemoryError: Java heap space",
    "{\"token\": {\"a\": \"§ java.lang.OutOfMemoryError: Cannot reserve 8192 bytes\"}}",
    "got {\"credentials\": {\"n\": null, \"a\": [{\"b\": \"§\"}]}, \"next\": \"stays\"}",
    "got {\\\"secrets\\\":{\\\"db\\\":\\\"§\\\"}}",
    "got {'credentials': {'a': '§' java.lang.OutOfMemoryError: Java heap space",
    "\"credentials\": {\n  §\n},",
};

static const char *const harmless[] = {
    "SyntaxError: Unexpected token: x",
    "INFO org.apache.hadoop.yarn.server.nodemanager.security.NMContainerTokenSecretManager: Rolling master-key",
    "org.apache.hadoop.security.token.SecretManager$InvalidToken: token for bob can't be found in cache",
    "Caused by: com.example.BadPasswordException: Access denied for user 'bob' (using password: YES)",
    "\tat org.apache.hadoop.security.token.Token.decodeIdentifier(Token.java:123)",
    "INFO Got a new token: container_1766650000000_0412_01_000007",
    "export HADOOP_TOKEN_FILE_LOCATION=\"/data/container_tokens\"",
    "export PWD=\"/data/usercache/bob\"",
    "security:\n  delegation:\n    tokens:\n      enabled: false\ntaskmanager.memory.process.size: 4g",
    "fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "Loading configuration property: s3.secret-key, ******",
    "INFO [] -     ****** (sensitive information)\nINFO [] -     -D\nINFO [] -     jobmanager.memory.heap.size=1g",
    "pekko.tcp://flink@worker-07:40123/user/rpc/taskmanager_0 hdfs://nn:8020/user/bob@EXAMPLE.ORG",
    "OPTS=\"-Xmx1g -Dpassword=\" java -Xms1g \"a\"",
    "password=${DB_PASSWORD}",
    "--password --verbose",
    "\tssl.key.password = [hidden]",
    "WARN Failed authorization: user bob may not submit to root.etl",
    "Access denied: the password is incorrect",
    "PWD=/data/usercache/bob",
    "export CLASSPATH=\"$PWD:$PWD/*:${PWD}/lib\" MOUNTS=/etc/passwd:/etc/passwd:ro",
    "export OLDPWD=\"/data\"",
    "hadoop.security.authentication=kerberos",
    "basic.auth.credentials.source=USER_INFO",
    "PrivilegedActionException as:bob (auth:SIMPLE) cause:java.io.IOException",
    "flink run --url jdbc:mysql://db/x -p 4 job.jar",
    "beeline -u jdbc:hive2://db:10000",
    "abfs://a-container-with-a-long-name@account.dfs.core.windows.net/x",
    "Association with [akka.tcp://flink@worker-07:40123]:[akka.tcp://flink@worker-08:40123] failed",
    "\tat com.example.Password.check(Password.java:12)",
    "connecting to secret-store:8200",
    "{\"key\":\"taskmanager.memory.process.size\",\"value\":\"4g\"}",
    "'password' = '', 'table' = 't'",
    "Missing key: orders",
    "Failed to renew token: Kind: HDFS_DELEGATION_TOKEN, Service: nn:8020",
    "Container: [ContainerId: a, Token: Token { kind: ContainerToken, service: a:1 }, ]",
    "Unrecognized token 'abc': was expecting a value",
    "Ignoring a message with fencing token: abc",
    "Could not parse value '4 gigs' for key 'taskmanager.memory.process.size'.",
    "<property><name>a</name><value>1</value></property><property><name>password</name></property>",
    "Value not specified for key 'a' of the table",
};

static char *redacted(const string_list *patterns, const char *text)
{
    AUTO(redactor_free_p) struct redactor *redactor = NULL;
    assert_int_equal(redactor_new(patterns, &redactor, NULL), 0);
    AUTO_BUF once = {0};
    AUTO_BUF twice = {0};
    redact_text(redactor, str_of(text), &once);
    redact_text(redactor, buf_view(&once), &twice);
    assert_string_equal(buf_text(&twice), buf_text(&once));
    return xstrdup(buf_text(&once));
}

static void assert_redacted(const string_list *patterns, const char *text, const char *expected)
{
    AUTO_FREE char *result = redacted(patterns, text);
    assert_string_equal(result, expected);
}

static void assert_hides(const char *form, const char *secret)
{
    struct str before, after;
    assert_true(str_cut(str_of(form), "§", &before, &after));
    AUTO_FREE char *text = xasprintf("%.*s%s%.*s", STR_ARG(before), secret, STR_ARG(after));
    AUTO_FREE char *expected = xasprintf("%.*sREDACTED%.*s", STR_ARG(before), STR_ARG(after));
    assert_redacted(NULL, text, expected);
}

TEST(only_the_secret_goes)
{
    static const char *const values[] = {"hunter", "123456789", "wJal/K7MD+bPx9==", "p4$s.w!rd#%"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        for (size_t j = 0; j < COUNT_OF(values); j++)
            assert_hides(secrets[i], values[j]);
}

TEST(spaces_belong_to_a_secret_where_its_end_shows)
{
    static const char *const forms[] = {"password: §",
                                        "db.password=§",
                                        "java '-Dpassword=§' -Xmx1g",
                                        "--password \"§\" x",
                                        "args:\n- --password\n- §",
                                        "INFO [] -     -Ddb.password=§",
                                        "<name>password</name><value>§</value>"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_hides(forms[i], "correct horse, battery");
}

TEST(a_secret_may_look_like_syntax)
{
    assert_hides("db.password=§", "a;b=c -d\" </e");
    assert_hides("jdbc:sqlserver://db;password={§};encrypt=true", "a;b=c");
    assert_hides("java -Ddb.password='§' -Xmx1g", "a'\\''b");
    assert_hides("jdbc:mysql://db/x?password=§&user=bob", "a&b=c&Xk9=d");
    assert_hides("<value>jdbc:mysql://db/x?password=§&amp;useSSL=1</value>", "a&amp;b=c");
    assert_hides("java -Ddb.password=§ -Xmx1g", "a,b=c;d=e&f=g");
    assert_hides("{\"value\":\"§\",\"key\":\"db.password\"}", "a}b");
    assert_hides("s3a://key:§@bucket/path", "12/ab");
    assert_hides("--password § --rate 5", "-hunter");
    assert_hides("args:\n- --password\n- §", "a=b");
    assert_hides("program-args: --password;'§';--rate;5", "a;b");
    assert_redacted(NULL, "db.password=a\\\n  b\nc=d", "db.password=REDACTED\\\n  REDACTED\nc=d");
}

TEST(quotes_that_never_close_are_not_searched_for_again_and_again)
{
    AUTO_BUF line = {0};
    for (int i = 0; i < 1000; i++)
        buf_puts(&line, "x pwd='\\'''' ");
    AUTO(redactor_free_p) struct redactor *redactor = NULL;
    assert_int_equal(redactor_new(NULL, &redactor, NULL), 0);
    AUTO_BUF out = {0};
    redact_text(redactor, buf_view(&line), &out);
    assert_true(out.length < 200);
}

TEST(some_secrets_show_by_their_shape)
{
    static const char *const forms[] = {
        "https://§@git.example.org/a.git",
        "https://bob@example.org:§@example.org/",
        "https://api.telegram.org/bot§ failed",
        "INFO [] - the password is § today",
        "INFO [] - the secret key is § today",
        "INFO [] - password for bob: §",
        "DEBUG >> SignedHeaders=host;x-amz-date, Signature=§",
        "INFO [] - -----BEGIN PRIVATE KEY-----\nINFO [] - §\nINFO [] - started",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_hides(forms[i], "0123456789abcdefghij0123456789abcdefghij");
    assert_hides("DEBUG >> \"Cookie: §[\\r][\\n]\"", "a=b; JSESSIONID=c");
}

TEST(ordinary_text_stays)
{
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        assert_redacted(NULL, harmless[i], harmless[i]);
}

TEST(users_add_patterns)
{
    const char *texts[] = {"pin (\\d+)", "\\b[A-Z]{4}\\d*", "^(a+)+$"};
    string_list patterns = {texts, COUNT_OF(texts), COUNT_OF(texts)};
    assert_redacted(&patterns, "pin 1234 and ABCD12", "pin REDACTED and REDACTED");
    assert_redacted(&patterns, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "REDACTED");

    texts[0] = "pin (";
    struct error error;
    struct redactor *redactor;
    assert_int_equal(redactor_new(&patterns, &redactor, &error), -EINVAL);
    assert_contains(error.message, "'pin (' is not valid");
}

TEST(evidence_is_redacted_across_arguments_and_lines)
{
    AUTO_EVIDENCE evidence = EVIDENCE_EMPTY;
    struct observation *jvm = evidence_add_observation(&evidence, NULL);
    static const char *const argv[][2] = {
        {"java", "java"},
        {"-Dx.password=two words", "-Dx.password=REDACTED"},
        {"-Xmx1g", "-Xmx1g"},
        {"--token", "--token"},
        {"-a=b", "REDACTED"},
        {"-Dopts=-Xss1m -Dsecret=x", "-Dopts=-Xss1m -Dsecret=REDACTED"},
        {"caf\xe9", "caf\xef\xbf\xbd"},
    };
    for (size_t i = 0; i < COUNT_OF(argv); i++)
        strings_add(&evidence.arena, &jvm->argv, argv[i][0]);
    pairs_add(&evidence.arena, &jvm->environment, "API_KEY", "k");
    pairs_add(&evidence.arena, &jvm->environment, "JAVA_TOOL_OPTIONS", "-Dpassword=k -Xmx2g");
    struct excerpt *log = evidence_add_excerpt(&evidence, &(struct excerpt){.file = "nm.log"});
    static const char *const lines[] = {"|- java -Dx.password=two words -Xmx1g", "[] -     --password", "[] -     k",
                                        "<value>k</value>", "<name>password</name>"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        evidence_add_line(&evidence, log, &(struct log_line){.number = i + 5, .text = lines[i]});
    evidence_add_gap(&evidence, "https://a:k@example.org", "refused");

    AUTO(redactor_free_p) struct redactor *redactor = NULL;
    assert_int_equal(redactor_new(NULL, &redactor, NULL), 0);
    redact_evidence(redactor, &evidence);
    for (size_t i = 0; i < COUNT_OF(argv); i++)
        assert_string_equal(jvm->argv.items[i], argv[i][1]);
    assert_string_equal(pairs_get(&jvm->environment, "API_KEY"), "REDACTED");
    assert_string_equal(pairs_get(&jvm->environment, "JAVA_TOOL_OPTIONS"), "-Dpassword=REDACTED -Xmx2g");
    assert_string_equal(log->lines.items[0].text, "|- java -Dx.password=REDACTED -Xmx1g");
    assert_string_equal(log->lines.items[2].text, "[] -     REDACTED");
    assert_string_equal(log->lines.items[3].text, "<value>REDACTED</value>");
    assert_string_equal(evidence.gaps.items[0].source, "https://a:REDACTED@example.org");
}

static struct excerpt *add_log(struct evidence *evidence, uint64_t number, const char *const *lines)
{
    struct excerpt *log = evidence_add_excerpt(evidence, &(struct excerpt){.file = "a.log"});
    for (; *lines; lines++)
        evidence_add_line(evidence, log, &(struct log_line){.number = number++, .text = *lines});
    return log;
}

TEST(later_lines_are_redacted_with_what_is_known)
{
    AUTO_EVIDENCE evidence = EVIDENCE_EMPTY;
    AUTO_EVIDENCE addition = EVIDENCE_EMPTY;
    evidence_add_document(&evidence, DOCUMENT_FLINK_CONFIG, "config.yaml", NULL,
                          STR("a.password: hunter2hunter\nb.password: two words\nc.password: container\n"
                              "d.password: code is : 143\ne.password: er_1766650000000\n"));
    add_log(&evidence, 7, (const char *[]){"-----BEGIN PRIVATE KEY-----", "REDACTED", NULL});
    static const char *const innocent = "container container_1766650000000_0001_01_000002: exit code is : 143";
    const struct excerpt *log = add_log(
        &addition, 9,
        (const char *[]){"MIIE", "login bob/hunter2hunter failed", "java -Dtoken=two words -Xmx1g", innocent, NULL});

    AUTO(redactor_free_p) struct redactor *redactor = NULL;
    assert_int_equal(redactor_new(NULL, &redactor, NULL), 0);
    redact_addition(redactor, &evidence, &addition);
    assert_string_equal(log->lines.items[0].text, "REDACTED");
    assert_string_equal(log->lines.items[1].text, "login bob/REDACTED failed");
    assert_string_equal(log->lines.items[2].text, "java -Dtoken=REDACTED -Xmx1g");
    assert_string_equal(log->lines.items[3].text, innocent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_secret_goes),
        cmocka_unit_test(spaces_belong_to_a_secret_where_its_end_shows),
        cmocka_unit_test(a_secret_may_look_like_syntax),
        cmocka_unit_test(quotes_that_never_close_are_not_searched_for_again_and_again),
        cmocka_unit_test(some_secrets_show_by_their_shape),
        cmocka_unit_test(ordinary_text_stays),
        cmocka_unit_test(users_add_patterns),
        cmocka_unit_test(evidence_is_redacted_across_arguments_and_lines),
        cmocka_unit_test(later_lines_are_redacted_with_what_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
