/* Scripts' callbacks: what each wants, and calling it. Lua is entered only for what was asked. */
#include "script/state.h"

static void read_line_filter(lua_State *L, kp_subscription *subscription) {
    kp_profile *profile = kp_host_of(L)->profile;
    luaL_checktype(L, 2, LUA_TTABLE);
    for (lua_Integer i = 1; lua_geti(L, 2, i) != LUA_TNIL; i++) {
        if (i > KP_MOST_LINE_WORDS) {
            luaL_error(L, "a line filter has at most %d words", KP_MOST_LINE_WORDS);
        }
        kp_lua_hold(L, 0, kp_lua_check_text(L, -1).size);
        uint32_t word = KP_ABSENT;
        if (kp_lexicon_admit(&profile->lexicon, kp_lua_check_text(L, -1), 100, &word)) {
            kp_lua_raise_memory(L);
        }
        subscription->words[subscription->word_count++] = word;
        lua_pop(L, 1);
    }
    if (lua_getfield(L, 2, "contains") != LUA_TNIL) {
        subscription->contains = kp_lua_check_text(L, -1);
        kp_lua_hold(L, 0, subscription->contains.size);
        if (!kp_profile_text(profile, &subscription->contains)) {
            kp_lua_raise_memory(L);
        }
    }
}

/* core.subscribe("end" | "start" | "line", selector or filter, callback) */
static int subscribe(lua_State *L) {
    static const char *const events[] = {"end", "start", "line", NULL};
    kp_host *host = kp_host_of(L);
    kp_subscription subscription = {.event = (kp_trigger)luaL_checkoption(L, 1, NULL, events)};
    luaL_checktype(L, 3, LUA_TFUNCTION);
    if (host->listening) {
        return luaL_error(L, "callbacks must be added while the script loads");
    }
    if (subscription.event == KP_ON_LINE) {
        read_line_filter(L, &subscription);
    } else {
        kp_lua_read_selector(L, 2, &subscription.selector);
    }
    kp_lua_hold(L, 0, 2 * sizeof subscription); /* the list doubles */
    if (!KP_GROW(&host->subscriptions, &host->subscription_capacity,
                 host->subscription_count + 1)) {
        return kp_lua_raise_memory(L);
    }
    lua_pushvalue(L, 3);
    subscription.callback = luaL_ref(L, LUA_REGISTRYINDEX);
    host->subscriptions[host->subscription_count++] = subscription;
    return 0;
}

void kp_lua_add_subscriptions(lua_State *L) {
    lua_pushcfunction(L, subscribe);
    lua_setfield(L, -2, "subscribe");
}

static bool call_back(kp_host *host, const kp_subscription *subscription, const kp_line *line,
                      const kprof_span *span) {
    lua_rawgeti(host->L, LUA_REGISTRYINDEX, subscription->callback);
    kp_host_lend(host, line, span);
    int status = lua_pcall(host->L, 1, 0, KP_SLOT_HANDLER);
    kp_host_take_back(host);
    if (status == LUA_OK) {
        return host->profile->error->status == KPROF_OK;
    }
    return line ? kp_host_fail(host, status, line->origin->file, line->record->line)
                : kp_host_fail(host, status, span->origin->file, span->line);
}

static bool offer_span(kp_host *host, kp_trigger event, const kprof_span *span) {
    const kp_subscription *end = host->subscriptions + host->subscription_count;
    for (const kp_subscription *subscription = host->subscriptions; subscription < end;
         subscription++) {
        if ((subscription->selector.kinds & KP_KIND_BIT(span->kind)) &&
            subscription->event == event && kp_selector_admits(&subscription->selector, span) &&
            !call_back(host, subscription, NULL, span)) {
            return false;
        }
    }
    return true;
}

static bool offer_start(void *self, const kprof_span *span) {
    return offer_span(self, KP_ON_START, span);
}

static bool offer_end(void *self, const kprof_span *span) {
    return offer_span(self, KP_ON_END, span);
}

static bool wants_line(const kp_subscription *subscription, const kp_record *record) {
    for (size_t w = 0; w < subscription->word_count; w++) {
        size_t i = record->depth;
        while (i > 0 && record->context[i - 1].word != subscription->words[w]) {
            i--;
        }
        if (i == 0) {
            return false;
        }
    }
    return subscription->contains.size == 0 ||
           kp_text_find(record->message.text, subscription->contains);
}

static bool offer_line(void *self, const kp_line *line) {
    kp_host *host = self;
    for (size_t i = 0; i < host->subscription_count; i++) {
        const kp_subscription *subscription = &host->subscriptions[i];
        if (subscription->event == KP_ON_LINE && wants_line(subscription, line->record) &&
            !call_back(host, subscription, line, line->span)) {
            return false;
        }
    }
    return true;
}

bool kp_host_listen(kp_host *host) {
    host->listening = true;
    kp_listener listener = {.self = host, .start = offer_start, .end = offer_end};
    for (size_t i = 0; i < host->subscription_count; i++) {
        const kp_subscription *subscription = &host->subscriptions[i];
        if (subscription->event == KP_ON_LINE) {
            listener.line = offer_line;
        } else {
            *(subscription->event == KP_ON_START ? &listener.starts : &listener.ends) |=
                subscription->selector.kinds;
        }
    }
    return kp_profile_listen(host->profile, &listener);
}
